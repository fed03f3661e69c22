from fairseq_paraphrase.cli import main

raise SystemExit(main())
