# `rcabench run` reads this file. Every key is optional: see docs/configuration.md.
# yaml-language-server: $schema=docs/eval_config.schema.json

benchmark:
  suite: production # or classic, which is quicker and far easier
  scenario_type: all # microservice, container, network, storage, or a list
  difficulty: all # easy, medium, hard, or a list
  count: 24
  noise_level: 0.1 # clean trials run too, to measure robustness
  missing_data_ratio: 0.05

evaluation:
  metrics: [solved, accuracy, reasoning_chain_coverage, step_efficiency, robustness]
  acceptable_answer_range: 2

# What --adapter FILE.py or --adapter llm is given.
agent:
  max_interaction_rounds: 10
  # model: my-model
  # api_endpoint: http://localhost:8000/v1

agents: [random, alert, baro, tracewalk, oracle]
