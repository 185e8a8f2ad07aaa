spec_version: 1
name: stocker
version: 0.2.0
description: Trade one stock on daily bars. The reward is the growth of your wealth.
type: space
port: 8000

# tests/openenv/v0_10/test_manifest.py keeps this file in step with the server.
validation:
  reward:
    range: [-1.0, 1.0]
    floor_margin: 0.1
  resources:
    cpu: 1
    memory_mb: 256
    disk_mb: 64
    episode_timeout_s: 60
  task_distribution:
    # cat data/manifest.toml data/*.parquet | sha256sum
    dataset_version: sha256:1dbe9412a576ab78275cfda14c6f345446bb656948e16a6fa3931feda717c52b
  capabilities:
    verifier:
      kind: reward_channel
    task_api: true
    declared_task_count: {train: 7551, validation: 108, test: 84}
    declared_tools: [get_market, get_portfolio, trade]
  types:
    tags: [finance]
  execution:
    probe_path: validation/runtime.json
