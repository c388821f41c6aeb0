# Every setting, at its default. A key that is misspelt is an error.
seed: 0
language: java  # java, python, c, cpp or javascript

# The simulated course: a list of one, or empty where the log is your own.
simulate: [{students: 60, problems: 10, seed: 0}]

# The log, and how to read it (docs/input.md).
log:
  path: data/raw/simulated  # a table, a ProgSnap2 folder or zip, a folder of them, or a list
  prompts: null  # null: prompts.* or problems.* in the log's folder, if there is one
  split_file: null  # a table of student and split; the students it omits are split by quota
  columns: {}  # for names that are not recognised, as {student: Login}
  time_format: null  # as "%d/%m/%Y %H:%M", where day and month could be confused
  max_score: null  # full marks where the log does not say, as 20 or, by problem, {a: 5, b: 20}
  decimal_mark: null  # where a score such as 1,250 could be read both ways
  encoding: utf-8  # of text files, as cp1252 or utf-16
  max_unreadable: 0.05  # the run stops if more of a file's rows than this cannot be read
  edition: 0  # raise it to accept a log that lacks submissions which the last one had

# Training reads a snapshot of the log; `predict` reads the live one (docs/pipeline.md).
snapshot:
  generation: 0  # raise it, as `okt retrain` does, to train on the log as it now stands

# For each language, the parsers in order: the first to accept a program gives its tree.
parsing:
  parsers: {java: [tree-sitter], python: [tree-sitter], c: [tree-sitter]}  # the paper used javalang

# Who trains, who validates and who is tested (docs/splits.md).
split:
  by: student  # student, problem, time or cohort
  validation: 0.1  # of the students
  test: 0.1
  problem_share: 0.2  # by problem: how many to hold out, unless `problems` names them
  problems: []
  cutoff: null  # by time, in quotes, as "2024-11-01T00:00:00"; null: the moment that leaves the share `test` of submissions after it
  cohorts: []  # by cohort: those to test on; empty: the latest
  attempts: all  # all or first
  keep_unparsed: true  # false drops code that does not parse from the histories, as the paper does
  max_length: 200

# Programs and prompts as vectors (docs/networks.md).
code_encoder:
  name: astnn  # astnn or recursive
  size: 200  # of the tree's part of a program's vector
  lexical_size: 128  # of the part made from its tokens and layout
  node_size: 32  # of the vector of a node inside the network
  max_nodes: 2000  # a larger tree is cut to its first nodes, in preorder
  max_programs: 20000  # training takes a seeded sample where there are more distinct programs
  training:
    epochs: 4  # 0 leaves the weights as they start
    max_steps: null
    batch_size: 64
    batches_per_step: 1  # gradient accumulation; under torchrun, at least one for each process
    learning_rate: 0.01
    weight_decay: 0.01
    patience: 2  # epochs without a better validation loss
prompt_encoder:
  backbone: null  # a Hugging Face name or folder; null means hashed word vectors and no download
  size: 64  # of the hashed word vectors; a backbone has its own

# The knowledge tracer (docs/networks.md).
tracer:
  name: dkt  # dkt, dkvmn, akt, an entry point of okt.tracers, or my_package.module:Class
  inputs: [correctness, code, outcomes, record]  # what the tracer is told
  size: 64  # of the knowledge state
  code_size: 32  # components of the code vector that it reads and predicts; 0 reads all, and predicts none
  answer_weight: 5.0  # of the squared error of the next answer's vector, beside the correctness loss
  dropout: 0.3
  heads: 2  # AKT's attention heads
  slots: 16  # DKVMN's memory slots
  pretrain: true  # false leaves the tracer untrained until joint training
  training:
    epochs: 15
    max_steps: 5000  # reached from about 2,700 training students
    batch_size: 8
    batches_per_step: 1
    learning_rate: 0.008
    weight_decay: 0.3
    patience: 8

# The language model that writes code (docs/networks.md).
generator:
  backbone: null  # a Hugging Face causal model, by name or folder; null trains a small GPT
  start_from: null  # an earlier model folder, whose generator takes the backbone's place
  layers: 3  # of the small GPT
  heads: 4  # of the small GPT, which is 32 wide for each
  optimizer: muon  # of the small GPT's layers; or adamw, as for a backbone
  lora_rank: 0  # 0 trains every weight
  gradient_checkpointing: false  # trades a third more time for most of the memory
  tokens: words  # or phrases, which may span a line: quicker, but less good
  vocabulary_size: 1000  # at most
  prompt_tokens: 0  # 0 gives it a short tag for each problem instead
  history_tokens: 8  # of the last attempt's test results, and without `edits` of its code
  code_tokens: 400  # a longer prompt, history or program loses its end
  edits: true  # offer it, at each step, the next token of the student's last attempt
  max_attempts: 2  # of one student at one problem, in training
  keep_comments: false  # students sign their comments, and a generator can learn them by heart
  pretrain: true  # false skips both the corpus and the course, until joint training
  corpus: null  # descriptions and code under data/corpus/, to train on before the course
  corpus_training:
    epochs: 1
    max_steps: 1000
    batch_size: 16
    batches_per_step: 1
    learning_rate: 0.002
    weight_decay: 0.01
    patience: 3
  training:
    epochs: 1
    max_steps: 300
    batch_size: 16
    batches_per_step: 1
    learning_rate: 0.003
    weight_decay: 0.01
    patience: 3

# The tracer and the generator, trained together (docs/networks.md).
joint:
  alignment: linear  # all but linear need a state as wide as the generator
  correctness_weight: 1.0  # of the correctness loss, beside the code loss; 0 is single-task training
  state_dropout: 0.25  # or the generator learns to tell the training students apart
  students_per_batch: 4  # whose submissions make up a batch; the tracer runs once for each
  tracer_learning_rate: 0.0  # with its heads; 0 freezes it
  alignment_learning_rate: 0.003
  training:
    epochs: 6
    max_steps: 1400
    batch_size: 16
    batches_per_step: 1
    learning_rate: 0.003
    weight_decay: 0.5  # or a new GPT learns a small course by heart; for a pretrained backbone, 0.01
    patience: 3

# How a prediction is chosen (docs/predictor.md).
predictor:
  method: retrieval  # greedy is the paper's: the generator and its tracer alone
  top: 5  # distinct programs for each prediction
  samples: 0  # from the generator, for each first attempt; those of the small GPT gain nothing
  pool_size: 200  # training students whose answers to one problem are kept

# Metrics and baselines (docs/evaluation.md).
evaluation:
  resamples: 1000  # of students, for each 95% interval
  pool_size: 300  # training answers to a problem from which consensus and neighbours choose
  seed: 0  # of the resampling and the features baseline

# The HTML report (docs/report.md).
report:
  title: Course report
  class_level: false  # leave out every student's id and code, for sharing
  student_pages: 1000  # the students most at risk get a page first
  map_problem: null  # whose knowledge states are mapped; null takes the most attempted problem
  map_points: 600

# The second pipeline: success on the next exercise (docs/trajectories.md).
trajectories:
  source: data/interim/snapshot  # the course's log, or the folder or zip of an Hour of Code release
  exercise: hoc18  # which part of a release
  success: first_attempt  # at a log's next problem; a release only says who solved it in the end
  simulate: []  # zero or one simulated release
  encoder:
    name: recursive  # astnn or recursive
    size: 32
    lexical_size: 32
    node_size: 32
    max_nodes: 2000
    max_programs: 80000
    training:
      epochs: 8
      max_steps: 4000
      batch_size: 64
      batches_per_step: 1
      learning_rate: 0.01
      weight_decay: 0.01
      patience: 2
  lstm:
    hidden_size: 32
    dropout: 0.5
    max_attempts: 50  # a longer trajectory is read from this many attempts before its end
    training:
      epochs: 30
      max_steps: 2000
      batch_size: 64
      batches_per_step: 1
      learning_rate: 0.005
      weight_decay: 0.01
      patience: 3

# Where stages run (docs/prefect.md). No stage depends on this section.
orchestration:
  always_prefect: false  # with no server configured, start a temporary one for each stage
  home_pool: cpu  # the pool whose worker stands in this workspace
  pools: {}  # stages to send elsewhere, as {train_okt: gpu}
  timeout_seconds: 120  # how long a stage that was sent elsewhere may give no sign of life
  gpus: 1  # above 1, torchrun launches each training stage as that many processes
