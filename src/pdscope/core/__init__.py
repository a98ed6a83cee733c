"""What every layer uses: errors, files, tables and signal processing."""
