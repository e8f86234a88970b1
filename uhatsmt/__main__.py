from uhatsmt.cli.main import main

main()
