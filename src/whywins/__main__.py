from whywins.cli.main import main

main()
