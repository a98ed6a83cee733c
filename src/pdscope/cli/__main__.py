from pdscope.cli import main

main()
