# rcabench run reads this file. Every key is optional, and a flag overrides it.

benchmark:
  suite: production # or classic, which is quicker and far easier
  scenario_type: all # microservice, container, network, storage, or a list
  difficulty: all # easy, medium, hard, or a list
  count: 24 # cases to generate; more give narrower intervals
  noise_level: 0.1 # 0 to 1; clean trials run too, to measure robustness
  missing_data_ratio: 0.05

evaluation:
  metrics: [solved, accuracy, reasoning_chain_coverage, step_efficiency, robustness]
  acceptable_answer_range: 2 # hops, for hop_accuracy

agent:
  adapter: agent_adapter.py
  max_interaction_rounds: 10
  # Your adapter's constructor gets these. Put OPENAI_API_KEY in .env, not here.
  # model: my-model
  # api_endpoint: http://localhost:8000/v1

# Built-in agents to compare with.
# agents: [tracewalk, baro]

# The gate of rcabench check. The placeholder in agent_adapter.py does not pass it.
check:
  agents: [agent_adapter]
  min:
    accuracy: 0.7
  # Against a baseline, a drop in any one of these fails too.
  compare: [type, difficulty, family]
