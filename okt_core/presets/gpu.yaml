# The default method on a pretrained code model. These values are a starting point, and have not been tuned.
generator:
  backbone: Qwen/Qwen2.5-Coder-0.5B
  lora_rank: 16
  gradient_checkpointing: true
  vocabulary_size: 4000
  prompt_tokens: 256
  history_tokens: 32
  max_attempts: null
  corpus_training: {learning_rate: 0.0002}
  training: {epochs: 2, max_steps: null, batch_size: 8, batches_per_step: 2, learning_rate: 0.0002}
joint:
  alignment_learning_rate: 0.001
  training: {epochs: 4, max_steps: null, batch_size: 8, batches_per_step: 2, learning_rate: 0.0001, weight_decay: 0.01, patience: 2}
predictor:
  method: retrieval
  samples: 16
