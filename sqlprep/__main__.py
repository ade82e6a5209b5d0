from sqlprep.cli.main import main

main()
