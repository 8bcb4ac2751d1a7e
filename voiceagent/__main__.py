from voiceagent.cli.main import main

main()
