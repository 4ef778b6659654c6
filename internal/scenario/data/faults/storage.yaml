faults:
  - name: db_pool_too_small
    type: storage
    about: The connection pool is set too small.
    hits: [database]
    changes: [{set: DB_POOL_SIZE, critical: [0.75, 0.92]}]
  - name: db_connection_leak
    type: storage
    about: Idle sessions pile up until the pool is full.
    hits: [database]
    slow: true
    changes: [{set: held, critical: [1.05, 1.2], ramp_s: [90, 240]}]
    fix: restart
  - name: index_dropped
    type: storage
    about: A query has lost its index, and scans the table.
    hits: [database]
    scope: endpoint
    with: index
    changes: [{set: INDEX_*, to: false}]
  - name: query_timeout_too_short
    suite: classic
    type: storage
    about: Ordinary statements are cancelled.
    hits: [database]
    changes: [{set: QUERY_TIMEOUT_MS, critical: [0.4, 0.8]}]
  - name: lock_contention
    type: storage
    about: Writes queue for a lock that a long transaction keeps taking.
    hits: [database]
    with: writes
    changes: [{set: lock_hold_ms, critical: [1.1, 2]}]
    fix: restart
  - name: table_bloat
    type: storage
    about: With vacuuming off, dead rows make every query slower by the minute.
    hits: [database]
    with: writes
    slow: true
    given: [{set: churn, critical: [0.7, 1.2]}]
    changes: [{set: AUTOVACUUM_ENABLED, to: false}]
  - name: disk_filling
    type: storage
    about: The disk fills up, and writes fail.
    hits: [database]
    with: writes
    slow: true
    changes: [{set: disk_used_gb, critical: 1.001, ramp_s: [90, 270]}]
    remedy: [{set: DISK_QUOTA_GB, times: 2}]
  - name: disk_slow
    type: storage
    about: The disk takes far longer over every operation.
    hits: [database, queue]
    changes: [{set: disk_latency_ms, to: [120, 500]}]
    fix: fail_over
  - name: disk_failing
    type: storage
    about: The disk returns errors.
    hits: [database, queue]
    changes: [{set: disk_errors, to: [0.25, 0.7]}]
    fix: fail_over
  - name: iops_limit_too_low
    type: storage
    about: The volume allows fewer operations than the traffic needs.
    hits: [database]
    changes: [{set: DISK_IOPS_LIMIT, critical: [0.5, 0.85]}]
  - name: maintenance_left_on
    type: storage
    about: The database is left read-only.
    hits: [database]
    with: writes
    changes: [{set: MAINTENANCE_MODE, to: true}]
  - name: read_replicas_unused
    type: storage
    about: Every read goes to the primary, which cannot keep up.
    hits: [database]
    with: replicas
    given: [{set: CPU_LIMIT_MILLICORES, critical: [1.7, 1.95]}]
    changes: [{set: READ_REPLICA_ENABLED, to: false}]
  - name: replication_lag
    type: storage
    about: Replicas fall behind, and reads of fresh rows wait or fail.
    hits: [database]
    with: replicas
    slow: true
    given: [{set: READ_REPLICA_ENABLED, to: true}]
    changes: [{set: replica_lag_ms, to: [4000, 9000], ramp_s: [60, 180]}]
    fix: fail_over
  - name: credentials_expired
    suite: classic
    type: storage
    about: A store refuses its clients' credentials.
    hits: [cache, database]
    silent: true
    changes: [{set: AUTH_TOKEN_VALID, to: false}]
  - name: cache_memory_too_small
    type: storage
    about: The cache is given too little memory, and evicts what it needs.
    hits: [cache]
    with: misses
    travels: load
    changes: [{set: MAX_MEMORY_MB, critical: [0.03, 0.12]}]
  - name: cache_outgrown
    type: storage
    about: The data in use grows until it no longer fits in the cache.
    hits: [cache]
    with: misses
    travels: load
    slow: true
    given: [{set: MAX_MEMORY_MB, to: [96, 128]}, {set: working_set_mb, critical: [0.6, 0.9]}]
    changes: [{set: working_set_mb, to: [850, 1000], ramp_s: [60, 180]}]
    remedy: [{set: MAX_MEMORY_MB, to: 1024}]
  - name: cache_ttl_too_short
    type: storage
    about: Keys expire before they are read again.
    hits: [cache]
    with: misses
    travels: load
    changes: [{set: TTL_SECONDS, to: 1}]
  - name: cache_uncompressed
    type: storage
    about: Without compression, the data no longer fits in the cache.
    hits: [cache]
    with: misses
    travels: load
    given: [{set: working_set_mb, critical: [0.85, 0.98]}]
    changes: [{set: COMPRESSION_ENABLED, to: false}]
  - name: noisy_tenant_disk
    type: storage
    about: A container's writes saturate the disk of its host.
    hits: [service]
    travels: contention
    changes: [{set: disk_burn_mb, critical: [12, 20]}]
    fix: restart
  - name: host_disk_saturated
    type: storage
    about: Something outside the containers saturates a host's disk.
    hits: [host]
    changes: [{set: disk_burn_mb, critical: [12, 20]}]
    fix: fail_over
  - name: follower_corrupt
    suite: classic
    type: storage
    about: A follower's data is corrupt when the leader crashes, which leaves no majority.
    hits: [database]
    with: follower
    trigger: [{set: down, at: leader, to: true}]
    changes: [{set: corrupt, to: true}]
    fix: repair
