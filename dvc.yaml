# The pipeline. docs/pipeline.md says what each stage does and what makes it run again.
#
# A stage depends on a fingerprint of its source, not on the source's path, which differs between machines.
# `meta.trains` marks the stages that torchrun launches when orchestration.gpus is above 1.
# The fingerprint also covers `meta.optional_deps`, files that need not exist, and whatever files `meta.path_params` name.
stages:
  fingerprint:
    desc: Check params.yaml, and hash the source of each stage
    cmd: okt stage fingerprint
    meta: {graph: 2}
    always_changed: true
    outs:
      - data/interim/fingerprints:
          cache: false
          persist: true # or a `dvc repro` that is refused would first delete them under a scheduled run

  simulate:
    foreach: ${simulate}
    do:
      desc: Write the simulated course
      cmd: okt stage simulate
      params: [simulate]
      deps:
        - data/interim/fingerprints/simulate
      outs:
        - data/raw/simulated

  ingest:
    desc: Read the export into the live log
    cmd: okt stage ingest
    meta:
      path_params: [log.path, log.prompts, log.split_file]
    params: [log]
    deps:
      - data/interim/fingerprints/ingest
      - data/raw
    outs:
      - data/interim/live:
          persist: true
      - data/interim/pseudonyms.key:
          persist: true
      - data/interim/assigned.parquet

  snapshot:
    desc: Hold the log still for training
    cmd: okt stage snapshot
    params: [log, snapshot]
    deps:
      - data/interim/fingerprints/snapshot
      - data/raw # for excluded.txt, which need not exist
      - data/interim/live
    outs:
      - data/interim/snapshot:
          persist: true

  filter_ast:
    desc: Parse the programs
    cmd: okt stage filter_ast
    params: [language, parsing]
    deps:
      - data/interim/fingerprints/filter_ast
      - data/interim/snapshot
    outs:
      - data/interim/trees.parquet
      - data/interim/rejected.parquet

  split_sequences:
    desc: Split the students, then cut their histories into sequences
    cmd: okt stage split_sequences
    params: [split]
    deps:
      - data/interim/fingerprints/split_sequences
      - data/interim/snapshot
      - data/interim/trees.parquet
      - data/interim/assigned.parquet
    outs:
      - data/interim/roster.parquet:
          persist: true
      - data/interim/sequences.parquet

  pretrain_encoder:
    desc: Train the code encoder
    cmd: okt stage pretrain_encoder
    meta: {trains: true}
    params: [seed, language, parsing, code_encoder]
    deps:
      - data/interim/fingerprints/pretrain_encoder
      - data/interim/sequences.parquet
      - data/interim/trees.parquet
    outs:
      - data/models/code_encoder

  embed_training:
    desc: Embed the code and prompts that training reads
    cmd: okt stage embed_training
    meta:
      path_params: [prompt_encoder.backbone]
    params: [prompt_encoder]
    deps:
      - data/interim/fingerprints/embed_training
      - data/interim/sequences.parquet
      - data/interim/trees.parquet
      - data/interim/snapshot
      - data/models/code_encoder
      - data/corpus # for a local backbone
    outs:
      - data/models/prompt_encoder
      - data/interim/vectors

  embed:
    desc: Embed the live log, for others to pull
    cmd: okt stage embed
    deps:
      - data/interim/fingerprints/embed
      - data/interim/live
      - data/interim/pseudonyms.key
      - data/models/code_encoder
      - data/models/prompt_encoder
    outs:
      - data/embeddings:
          remote: embeddings

  pretrain_kt:
    desc: Train the tracer to predict the next answer
    cmd: okt stage pretrain_kt
    meta: {trains: true}
    params: [seed, tracer]
    deps:
      - data/interim/fingerprints/pretrain_kt
      - data/interim/sequences.parquet
      - data/interim/snapshot
      - data/interim/vectors
    outs:
      - data/models/kt

  pretrain_gpt:
    desc: Train the generator from prompt to code
    cmd: okt stage pretrain_gpt
    meta:
      trains: true
      path_params: [generator.backbone, generator.start_from, generator.corpus]
    params: [seed, language, generator]
    deps:
      - data/interim/fingerprints/pretrain_gpt
      - data/interim/sequences.parquet
      - data/interim/snapshot
      - data/corpus
    outs:
      - data/models/gpt

  train_okt:
    desc: Train the generator to read the tracer's state
    cmd: okt stage train_okt
    meta: {trains: true}
    params: [seed, tracer, generator, joint]
    deps:
      - data/interim/fingerprints/train_okt
      - data/interim/sequences.parquet
      - data/interim/snapshot
      - data/interim/vectors
      - data/models/kt
      - data/models/gpt
    outs:
      - data/models/joint

  fit_predictor:
    desc: Fit ranking and calibration, and write the model folder
    cmd: okt stage fit_predictor
    params: [seed, language, split, tracer, predictor]
    deps:
      - data/interim/fingerprints/fit_predictor
      - data/interim/sequences.parquet
      - data/interim/snapshot
      - data/models/code_encoder
      - data/models/prompt_encoder
      - data/models/joint
    outs:
      - data/models/okt

  generate:
    desc: Predict the test submissions
    cmd: okt stage generate
    params: [tracer]
    deps:
      - data/interim/fingerprints/generate
      - data/interim/sequences.parquet
      - data/interim/snapshot
      - data/models/okt
    outs:
      - data/reports/predictions.parquet
      - data/reports/states.parquet

  evaluate:
    desc: Score the predictions beside the baselines
    cmd: okt stage evaluate
    params: [language, evaluation]
    deps:
      - data/interim/fingerprints/evaluate
      - data/interim/sequences.parquet
      - data/interim/snapshot
      - data/reports/predictions.parquet
    outs:
      - data/reports/scores.parquet
      - data/reports/plots
    metrics:
      - data/reports/metrics.json

  predict:
    desc: Predict every student's next submission
    cmd: okt stage predict
    params: [tracer]
    deps:
      - data/interim/fingerprints/predict
      - data/interim/live
      - data/models/okt
    outs:
      - data/reports/next.parquet

  map_states:
    desc: Map the knowledge states on one problem
    cmd: okt stage map_states
    params: [seed, report]
    deps:
      - data/interim/fingerprints/map_states
      - data/interim/sequences.parquet
      - data/interim/snapshot
      - data/interim/vectors
      - data/models/code_encoder
      - data/reports/states.parquet
    outs:
      - data/reports/maps.parquet

  report:
    desc: Write the report and the contact list
    cmd: okt stage report
    meta:
      optional_deps: [data/trajectories/metrics.json, data/reports/backtest/backtest.json]
    params: [language, report]
    deps:
      - data/interim/fingerprints/report
      - data/interim/live
      - data/interim/sequences.parquet
      - data/models/code_encoder
      - data/models/kt
      - data/models/gpt
      - data/models/joint
      - data/models/okt
      - data/reports/maps.parquet
      - data/reports/scores.parquet
      - data/reports/plots
      - data/reports/next.parquet
    outs:
      - data/reports/report.html
      - data/reports/contacts.xlsx
      - data/reports/contacts.csv

plots:
  - data/reports/plots/calibration.csv: {x: predicted, y: observed, title: Calibration}
  - data/reports/plots/roc.csv: {x: false_positive_rate, y: true_positive_rate, title: ROC}
  - data/reports/plots/by_problem.csv: {x: codebleu, y: problem_id, template: bar_horizontal_sorted, title: CodeBLEU by problem}
  - data/models/code_encoder/history.csv: {x: epoch, y: [train_loss, validation_loss], title: Code encoder}
  - data/models/kt/history.csv: {x: epoch, y: [train_loss, validation_loss], title: Tracer}
  - data/models/gpt/history.csv: {x: epoch, y: [train_loss, validation_loss], title: Generator}
  - data/models/joint/history.csv: {x: epoch, y: [train_loss, validation_loss], title: Joint training}
