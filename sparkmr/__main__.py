from sparkmr.cli.main import main

main()
