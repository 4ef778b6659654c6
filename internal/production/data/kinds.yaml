faults:
  - name: release_adds_wait
    counts_as: release_is_slow
    type: microservice
    about: A release makes every request wait for something.
    hits: [service]
    via: [deployment]
    changes: [{set: pause_ms, to: [200, 600]}]

  # The quiet culprit: the node that shows the trouble is not the one that causes it.
  - name: producer_adds_field
    family: quiet_culprit
    counts_as: bad_data
    type: microservice
    about: A producer's messages gain a field that their consumer cannot read.
    hits: [service]
    scope: call
    calls: [queue]
    travels: data
    via: [deployment, flag]
    changes: [{set: bad_requests, to: [0.35, 0.7]}]
  - name: caller_changes_format
    family: quiet_culprit
    counts_as: bad_data
    type: microservice
    about: A caller sends some requests in a form that makes its callee throw.
    hits: [service]
    scope: call
    calls: [service]
    travels: data
    via: [deployment, flag]
    changes: [{set: bad_requests, to: [0.2, 0.5]}]
  - name: keys_evict_neighbours
    family: quiet_culprit
    type: storage
    about: A new pattern of keys pushes other services' keys out of a shared cache.
    hits: [service]
    scope: call
    calls: [cache]
    with: sharers
    travels: load
    via: [deployment, flag, none]
    changes: [{set: keys_mb, critical: [8, 16], ramp_s: [20, 60]}]
    fix: restart
  - name: early_return_skips_call
    family: quiet_culprit
    counts_as: call_skipped
    type: microservice
    about: An early return leaves out a call, and the request still answers 200.
    hits: [service]
    scope: call
    calls: [service, queue, third_party]
    via: [deployment, flag]
    changes: [{set: skipped_calls, to: [0.3, 0.6]}]
  - name: empty_reply_crashes_caller
    family: quiet_culprit
    counts_as: empty_replies
    type: microservice
    about: A service answers 200 with nothing in it, and its caller throws.
    hits: [service]
    scope: call
    calls: [service]
    travels: data
    felt: errors
    via: [deployment, canary, none]
    given: [{set: needs_data, to: true}]
    changes: [{set: empty_replies, at: callee, to: [0.25, 0.5]}]
    fix: restart
  - name: empty_replies_unnoticed
    family: quiet_culprit
    counts_as: empty_replies
    type: microservice
    about: An endpoint answers 200 with nothing in it, and users leave without what they came for.
    hits: [service]
    scope: endpoint
    via: [deployment, flag, none]
    changes: [{set: empty_replies, to: [0.3, 0.6]}]
    fix: restart
  - name: oversized_replies
    family: quiet_culprit
    type: network
    about: Replies grow many times over, and their callers spend their processors on reading them.
    hits: [service]
    scope: endpoint
    travels: data
    via: [deployment, none]
    changes: [{set: reply_size, to: [45, 80]}]
    fix: repair
  - name: costly_requests
    family: quiet_culprit
    type: microservice
    about: A caller asks for far larger pages, which overloads a callee that others need.
    hits: [service]
    scope: call
    calls: [service, database]
    with: sharers
    travels: load
    via: [deployment, flag]
    given: [{set: CPU_LIMIT_MILLICORES, at: callee, critical: [2.4, 3]}]
    changes: [{set: request_size, critical: [3.5, 6]}]
  - name: client_pool_too_large
    family: quiet_culprit
    type: storage
    about: One service's pool takes every connection of a shared database.
    hits: [service]
    scope: call
    calls: [database]
    with: sharers
    travels: load
    changes: [{set: DB_CLIENT_POOL_SIZE, critical: [1.15, 1.5]}]

  - name: new_field_breaks_deep_service
    family: quiet_culprit
    counts_as: bad_data
    type: microservice
    about: A change adds something to requests that a service far below throws on.
    hits: [service]
    scope: endpoint
    sender: above
    theme: payload
    via: [flag, deployment]
    changes: [{set: errors, to: [0.3, 0.7]}]
  - name: new_filter_matches_nothing
    family: quiet_culprit
    counts_as: bad_data
    type: storage
    about: A flag passes down a filter under which a look-up far below finds nothing.
    hits: [service]
    scope: endpoint
    sender: above
    via: [flag]
    changes: [{set: empty_replies, to: [0.4, 0.8]}]
  - name: provider_rejects_new_request
    family: quiet_culprit
    counts_as: bad_data
    type: network
    about: A flag changes requests so that a third party far below fails them.
    hits: [third_party]
    scope: endpoint
    sender: above
    theme: payload
    via: [flag]
    changes: [{set: errors, to: [0.3, 0.7]}]
  - name: option_multiplies_calls_below
    family: quiet_culprit
    counts_as: call_fan_out
    type: microservice
    about: A flag asks for detail that a service below fetches one item at a time.
    hits: [service]
    scope: call
    calls: [service, third_party]
    sender: above
    felt: latency
    via: [flag]
    changes: [{set: repeat, to: [8, 14]}]
  - name: wrong_answer_breaks_later_call
    family: quiet_culprit
    counts_as: bad_data
    type: microservice
    about: A service answers 200 with a wrong value, and one that the request calls later throws on it.
    hits: [service]
    scope: endpoint
    sender: before
    theme: payload
    via: [flag, deployment]
    changes: [{set: errors, to: [0.3, 0.7]}]
  - name: wrong_answer_fails_at_provider
    family: quiet_culprit
    counts_as: bad_data
    type: network
    about: A service answers 200 with a wrong value, which a third party later refuses.
    hits: [third_party]
    scope: endpoint
    sender: before
    theme: payload
    via: [flag, deployment]
    changes: [{set: errors, to: [0.3, 0.7]}]
  - name: new_filter_slows_query
    family: quiet_culprit
    counts_as: costly_requests
    type: storage
    about: A change passes down a filter that makes a query far below read many times the rows.
    hits: [database]
    scope: endpoint
    with: index
    sender: above
    felt: latency
    theme: query
    via: [flag, deployment]
    given: [{set: CPU_LIMIT_MILLICORES, to: 8000}]
    changes: [{set: slowdown, to: [35, 60]}]
  - name: wrong_answer_slows_provider
    family: quiet_culprit
    counts_as: costly_requests
    type: network
    about: A service answers 200 with a wrong value, over which a third party later takes much longer.
    hits: [third_party]
    scope: endpoint
    sender: before
    felt: latency
    theme: payload
    via: [flag, deployment]
    changes: [{set: slowdown, to: [6, 10]}]
  - name: provider_finds_nothing
    family: quiet_culprit
    counts_as: bad_data
    type: network
    about: A change alters the ids in requests, so that a third party far below answers 200 with nothing.
    hits: [third_party]
    scope: endpoint
    sender: above
    theme: payload
    via: [flag, deployment]
    changes: [{set: empty_replies, to: [0.4, 0.8]}]

  # Two harmless things: each is needed, and neither is enough.
  - name: pool_and_scale_out
    family: two_harmless
    counts_as: client_pool_too_large
    type: storage
    about: A larger pool and more pods together exhaust a shared database's connections.
    hits: [service]
    scope: call
    calls: [database]
    travels: load
    fuse_s: [60, 170]
    changes: [{set: DB_CLIENT_POOL_SIZE, critical: [0.58, 0.66]}]
    second: [{set: REPLICAS, times: 2}]
  - name: flag_and_old_client
    family: two_harmless
    counts_as: release_throws_errors
    type: microservice
    about: A flag's code fails only for the users of one version of the app.
    hits: [service]
    scope: endpoint
    slice: client
    via: [flag]
    changes: [{set: errors, to: [0.8, 1]}]
  - name: lower_limit_at_peak
    family: two_harmless
    counts_as: rate_limit_too_low
    type: microservice
    about: A rate limit that ordinary traffic fits under is too low for the peak.
    hits: [service]
    fuse_s: [60, 150]
    peak: [1.9, 2.1]
    changes: [{set: RATE_LIMIT_RPS, critical: [1.25, 1.4]}]
  - name: timeout_and_slower_callee
    family: two_harmless
    counts_as: timeout_too_short
    type: microservice
    about: A shorter timeout meets a callee that has become slower.
    hits: [service]
    scope: call
    calls: [service]
    felt: errors
    theme: calls
    fuse_s: [50, 170]
    changes: [{set: TIMEOUT_MS, to: [600, 700]}]
    second: [{set: pause_ms, at: callee, to: [750, 900]}]
  - name: cpu_cut_and_heavier_code
    family: two_harmless
    counts_as: cpu_limit_too_low
    type: container
    about: A lower CPU limit meets a release that does more work.
    hits: [service]
    fuse_s: [50, 170]
    given: [{set: CPU_LIMIT_MILLICORES, critical: [4.5, 6]}]
    changes: [{set: CPU_LIMIT_MILLICORES, critical: [1.7, 1.9]}]
    second: [{set: slowdown, to: [2.6, 3]}]
  - name: memory_cut_and_larger_heap
    family: two_harmless
    counts_as: memory_limit_too_low
    type: container
    about: A lower memory limit meets a release that keeps more in memory.
    hits: [service]
    fuse_s: [50, 170]
    given: [{set: MEMORY_LIMIT_MB, critical: [2.4, 3]}]
    changes: [{set: MEMORY_LIMIT_MB, critical: [1.25, 1.3]}]
    second: [{set: memory_mb, times: [1.6, 1.8]}]
  - name: more_calls_and_lower_limit
    family: two_harmless
    counts_as: call_fan_out
    type: microservice
    about: A caller makes more calls, and its callee accepts fewer.
    hits: [service]
    scope: call
    calls: [service]
    travels: load
    felt: errors
    via: [deployment]
    fuse_s: [50, 170]
    changes: [{set: repeat, critical: [1, 1.1]}]
    second: [{set: RATE_LIMIT_RPS, at: callee, critical: [1.4, 1.55]}]
  - name: old_client_fails_far_below
    family: two_harmless
    counts_as: bad_data
    type: microservice
    about: A flag passes on what one version of the app sends, and a service far below throws on it.
    hits: [service]
    scope: endpoint
    sender: above
    slice: client
    theme: payload
    via: [flag]
    changes: [{set: errors, to: [0.9, 1]}]
  - name: large_request_and_wrong_answer
    family: two_harmless
    counts_as: bad_data
    type: storage
    about: A flag's wrong answer matters only to the largest requests, whose later write fails.
    hits: [database]
    scope: endpoint
    with: writes
    sender: before
    slice: size
    theme: payload
    via: [flag]
    changes: [{set: errors, to: [0.9, 1]}]

  # The trigger has gone: the change was taken back, and the trouble stayed.
  - name: retry_storm_outlives_release
    family: trigger_gone
    counts_as: retry_storm
    type: microservice
    about: A slow release is rolled back, and its callers' retries keep it overloaded.
    hits: [service]
    scope: call
    calls: [service]
    via: [deployment]
    undone_s: [60, 90]
    given:
      - {set: CPU_LIMIT_MILLICORES, at: callee, critical: [1.9, 2.3]}
      - {set: BREAKER_THRESHOLD_PERCENT, to: 0}
      - {set: TIMEOUT_MS, to: [600, 800]}
      - {set: MAX_RETRIES, to: [5, 8]}
    changes: [{set: slowdown, at: callee, to: [5, 8]}]
    remedy: [{set: MAX_RETRIES, to: 0}, {set: TIMEOUT_MS, to: 5000}]
  - name: heap_stays_full
    family: trigger_gone
    counts_as: memory_leak
    type: container
    about: A flag that leaked memory is off again, and the heap is still full.
    hits: [service]
    via: [flag]
    fuse_s: [35, 45]
    undone_s: [70, 110]
    given: [{set: heap_capped, to: true}]
    changes: [{set: leak_mb, critical: [1, 1.15]}]
    fix: restart
  - name: descriptors_stay_leaked
    family: trigger_gone
    counts_as: file_descriptor_leak
    type: container
    about: A job that leaked descriptors was stopped, and they are still open.
    hits: [service]
    via: [flag, job]
    fuse_s: [50, 55]
    undone_s: [70, 110]
    changes: [{set: file_leak, to: [72, 85]}]
    fix: restart
  - name: backlog_outlives_change
    family: trigger_gone
    counts_as: in_flight_too_few
    type: microservice
    about: Deliveries stopped for a while, and the consumers have no room to catch up.
    hits: [queue]
    with: consumers
    undone_s: [130, 170]
    given: [{set: CONSUMER_CONCURRENCY, critical: [1.25, 1.45]}]
    changes: [{set: MAX_IN_FLIGHT, critical: [0.5, 0.8]}]
    remedy: [{set: CONSUMER_CONCURRENCY, to: 32}]

  # The long fuse: the change came long before the trouble.
  - name: slow_leak
    family: long_fuse
    counts_as: memory_leak
    type: container
    about: A release has leaked memory for a long time, until collecting garbage takes over.
    hits: [service]
    via: [deployment]
    fuse_s: [1200, 2700]
    given:
      - {set: heap_capped, to: true}
      - {set: MEMORY_LIMIT_MB, critical: 2.5}
      - {set: CPU_LIMIT_MILLICORES, critical: [1.7, 1.9]}
    changes: [{set: leak_mb, critical: [0.765, 0.775], over_fuse: true}]
  - name: slow_descriptor_leak
    family: long_fuse
    counts_as: file_descriptor_leak
    type: container
    about: A release has left one descriptor open each second for over an hour.
    hits: [service]
    via: [deployment]
    fuse_s: 4096
    changes: [{set: file_leak, to: 1}]
  - name: certificate_not_renewed
    family: long_fuse
    type: network
    about: A short-lived certificate is no longer renewed, and runs out.
    hits: [service]
    via: [deployment, none]
    fuse_s: [2400, 5400]
    changes: [{set: certificate_spent, to: 1, over_fuse: true}]
    fix: restart
  - name: token_not_refreshed
    family: long_fuse
    type: network
    about: A service's token is no longer refreshed, and its callees turn it away.
    hits: [service]
    scope: call
    calls: [service, third_party]
    via: [deployment, flag, none]
    fuse_s: [1800, 5400]
    changes: [{set: token_spent, to: 1, over_fuse: true}]
    fix: restart
  - name: table_outgrows_plan
    family: long_fuse
    type: storage
    about: A table grows until the planner gives up its index.
    hits: [database]
    scope: endpoint
    with: index
    via: [migration, none]
    fuse_s: [2400, 5400]
    changes: [{set: table_fill, to: 1, over_fuse: true}]
    fix: repair
  - name: writer_fills_disk
    family: long_fuse
    counts_as: disk_filling
    type: storage
    about: One service stores more and more in a shared database, until nobody can write.
    hits: [service]
    scope: call
    calls: [database]
    with: sharers
    travels: load
    via: [deployment, flag, job]
    fuse_s: [1800, 5400]
    changes: [{set: stored_gb, critical: 1.001, over_fuse: true}]
  - name: sessions_pile_up
    family: long_fuse
    counts_as: db_connection_leak
    type: storage
    about: One service's idle sessions slowly take every connection of a shared database.
    hits: [service]
    scope: call
    calls: [database]
    with: sharers
    travels: load
    via: [deployment, none]
    fuse_s: [600, 900]
    changes: [{set: idle_connections, critical: [1.05, 1.1], over_fuse: true}]
    fix: restart
  - name: old_flag_meets_new_data
    family: long_fuse
    counts_as: bad_data
    type: microservice
    about: A flag from an hour ago mishandles records that have only now appeared, and a later step is left out.
    hits: [service]
    scope: call
    calls: [service, database, third_party]
    sender: before
    via: [flag]
    fuse_s: [2400, 4200]
    changes: [{set: skipped_calls, to: [0.5, 0.9]}]

  # One slice: the totals hide it.
  - name: canary_throws_errors
    family: one_slice
    counts_as: release_throws_errors
    type: microservice
    about: One pod runs a release that fails a share of its requests.
    hits: [service]
    with: replicas
    via: [canary]
    changes: [{set: errors, to: [0.3, 0.6]}]
  - name: canary_is_slow
    family: one_slice
    counts_as: release_is_slow
    type: microservice
    about: One pod runs a release that waits in every request.
    hits: [service]
    with: replicas
    via: [canary]
    changes: [{set: pause_ms, to: [400, 900]}]
  - name: zone_link_loss
    family: one_slice
    counts_as: link_loss
    type: network
    about: A link drops the packets of one zone's requests.
    hits: [service]
    scope: link
    slice: zone
    felt: latency
    changes: [{set: loss, to: [0.3, 0.45]}]
    fix: reroute
  - name: zone_reads_stale_copy
    family: one_slice
    counts_as: empty_replies
    type: storage
    about: One zone's requests read a copy that lacks their data.
    hits: [service]
    scope: endpoint
    slice: zone
    changes: [{set: empty_replies, to: [0.6, 1]}]
    fix: reroute
  - name: tenant_takes_slow_path
    family: one_slice
    type: microservice
    about: One tenant's data has grown so that its requests take many times the work.
    hits: [service]
    scope: endpoint
    slice: tenant
    via: [none, deployment]
    changes: [{set: slowdown, to: [35, 70]}]
    fix: reroute
  - name: hot_partition
    family: one_slice
    type: storage
    about: One tenant's writes meet on a few rows, and deadlock.
    hits: [database]
    scope: endpoint
    with: writes
    slice: tenant
    changes: [{set: errors, to: [0.5, 0.9]}]
    fix: fail_over
  - name: large_requests_fail
    family: one_slice
    counts_as: release_throws_errors
    type: microservice
    about: A release fails the largest requests.
    hits: [service]
    scope: endpoint
    slice: size
    via: [deployment]
    changes: [{set: errors, to: [0.7, 1]}]
  - name: canary_answers_wrongly
    family: one_slice
    counts_as: bad_data
    type: microservice
    about: One pod runs a release whose answers look fine, and make a later look-up find nothing.
    hits: [service]
    scope: endpoint
    sender: before
    theme: payload
    via: [canary]
    changes: [{set: empty_replies, to: [0.6, 1]}]
  - name: replica_serves_bad_data
    family: one_slice
    counts_as: bad_data
    type: storage
    about: One pod's copy of some data is damaged, and a service that is later handed it throws.
    hits: [service]
    scope: endpoint
    sender: before
    via: [none]
    changes: [{set: errors, to: [0.4, 0.9]}]
    fix: restart
  - name: canary_asks_for_slow_path
    family: one_slice
    counts_as: costly_requests
    type: network
    about: One pod runs a release whose requests take a third party far below much longer.
    hits: [third_party]
    scope: endpoint
    sender: above
    felt: latency
    via: [canary]
    changes: [{set: slowdown, to: [6, 10]}]
  - name: canary_reorders_writes
    family: one_slice
    counts_as: bad_data
    type: storage
    about: One pod runs a release that puts items in another order, and their writes far below deadlock.
    hits: [database]
    scope: endpoint
    with: writes
    sender: above
    theme: query
    via: [canary]
    changes: [{set: errors, to: [0.4, 0.8]}]
  - name: replica_hands_out_bad_keys
    family: one_slice
    counts_as: bad_data
    type: network
    about: One pod hands out keys that it has lost track of, and a third party later refuses them.
    hits: [third_party]
    scope: endpoint
    sender: before
    via: [none]
    changes: [{set: errors, to: [0.4, 0.9]}]
    fix: restart

  # Shared fate: one service uses up what others need.
  - name: migration_holds_lock
    family: shared_fate
    type: storage
    about: One service's migration keeps taking a lock that every writer needs.
    hits: [service]
    scope: call
    calls: [database]
    with: sharers
    travels: load
    via: [migration]
    changes: [{set: locking_ms, critical: [1.2, 2]}]
  - name: batch_job_scans
    family: shared_fate
    type: storage
    about: One service's scans take the processors of a shared database.
    hits: [service]
    scope: call
    calls: [database]
    with: sharers
    travels: load
    via: [job, none]
    changes: [{set: scan_millicores, critical: [0.95, 1.2]}]
    fix: restart
  - name: job_opens_connections
    family: shared_fate
    counts_as: db_connection_leak
    type: storage
    about: One service opens connections until a shared database has none left.
    hits: [service]
    scope: call
    calls: [database]
    with: sharers
    travels: load
    via: [job, none]
    changes: [{set: idle_connections, critical: [1.2, 1.5], ramp_s: [10, 30]}]
    fix: restart
  - name: quota_spent_by_another
    family: shared_fate
    counts_as: call_fan_out
    type: network
    about: One service spends the quota that others have at a third party.
    hits: [service]
    scope: call
    calls: [third_party]
    with: sharers
    travels: load
    felt: errors
    via: [deployment, flag, job]
    given: [{set: RATE_LIMIT_RPS, at: callee, critical: [1.7, 2]}]
    changes: [{set: repeat, critical: [2.5, 4]}]
  - name: dns_flood
    family: shared_fate
    type: network
    about: One service floods the cluster's resolvers, and every look-up waits.
    hits: [service]
    scope: call
    with: resolver
    travels: load
    via: [deployment, none]
    changes: [{set: dns_queries, critical: [1.3, 1.9]}]
    fix: restart

  # Outside: a third party, which has no telemetry of its own.
  - name: provider_slow
    family: outside
    type: network
    about: A third party takes far longer to answer.
    hits: [third_party]
    changes: [{set: pause_ms, to: [450, 1000], ramp_s: [0, 40]}]
    fix: reroute
  - name: provider_throttles
    family: outside
    type: network
    about: A third party lowers its limit, and answers 429.
    hits: [third_party]
    via: [none]
    changes: [{set: RATE_LIMIT_RPS, critical: [0.5, 0.75]}]
    fix: reroute
  - name: provider_fails_in_one_zone
    family: outside
    counts_as: provider_fails
    type: network
    about: A third party's endpoint in one zone fails.
    hits: [third_party]
    scope: endpoint
    slice: zone
    changes: [{set: errors, to: [0.4, 0.9]}]
    fix: reroute
  - name: provider_answers_empty
    family: outside
    counts_as: empty_replies
    type: microservice
    about: A third party answers 200 with nothing in it, and users leave without what they came for.
    hits: [third_party]
    changes: [{set: empty_replies, to: [0.25, 0.5]}]
    fix: reroute
  - name: provider_breaks_its_caller
    family: outside
    counts_as: empty_replies
    type: microservice
    about: A third party leaves data out of its replies, and its caller throws.
    hits: [service]
    scope: call
    calls: [third_party]
    travels: data
    felt: errors
    given: [{set: needs_data, to: true}]
    changes: [{set: empty_replies, at: callee, to: [0.2, 0.45]}]
    fix: reroute
  - name: provider_replies_grow
    family: outside
    counts_as: oversized_replies
    type: network
    about: A third party's replies grow many times over, and its callers choke on them.
    hits: [third_party]
    scope: endpoint
    travels: data
    changes: [{set: reply_size, to: [60, 100]}]
    fix: reroute

  # The platform.
  - name: readiness_probe_too_strict
    family: platform
    type: container
    about: Pods that are merely busy fail their readiness probe, and get no calls.
    hits: [service]
    changes: [{set: READINESS_TIMEOUT_MS, critical: [0.6, 0.85]}]
  - name: autoscaler_at_ceiling
    family: platform
    type: container
    about: The autoscaler's ceiling is too low for the peak.
    hits: [service]
    fuse_s: [40, 140]
    peak: [2, 2.2]
    given: [{set: CPU_LIMIT_MILLICORES, critical: [1.45, 1.6]}, {set: AUTOSCALE_CPU_PERCENT, to: 75}]
    changes: [{set: AUTOSCALE_MAX_REPLICAS, critical: 1}]
  - name: network_policy_blocks
    family: platform
    type: network
    about: A network policy drops the calls from one service to another.
    hits: [service]
    scope: link
    calls: [service, database]
    felt: errors
    via: [policy]
    changes: [{set: loss, to: 1}]
  - name: stuck_rollout
    family: platform
    type: container
    about: A new pod never becomes ready, and the rest cannot carry the load.
    hits: [service]
    with: replicas
    via: [canary]
    given: [{set: CPU_LIMIT_MILLICORES, critical: [1.35, 1.5]}]
    changes: [{set: unready, to: true}]
  - name: drain_without_room
    family: platform
    type: container
    about: A host is drained, and its pods find no room elsewhere.
    hits: [host]
    via: [drain]
    changes: [{set: drained, to: true}, {set: no_room, to: true}]
  - name: scaled_in_too_far
    family: platform
    type: container
    about: A service is left with one pod, which cannot carry the load.
    hits: [service]
    with: replicas
    given: [{set: CPU_LIMIT_MILLICORES, critical: [1.45, 1.65]}]
    changes: [{set: REPLICAS, to: 1}]
  - name: pod_has_stale_configuration
    family: platform
    counts_as: bad_data
    type: container
    about: One pod missed an update of its configuration, and what it passes on fails far below.
    hits: [service, third_party]
    scope: endpoint
    sender: above
    via: [none]
    changes: [{set: errors, to: [0.4, 0.9]}]
    fix: restart

  # The responder: an earlier trouble passed, and the attempt to fix it pages now.
  - name: load_shed_too_hard
    family: responder
    counts_as: rate_limit_too_low
    type: microservice
    about: A limit that was set to protect a service now turns ordinary traffic away.
    hits: [service]
    changes: [{set: RATE_LIMIT_RPS, critical: [0.55, 0.8]}, {set: MAX_RETRIES, to: 0}]
  - name: fail_fast_too_soon
    family: responder
    counts_as: timeout_too_short
    type: microservice
    about: A timeout that was cut to fail fast is shorter than a third party's ordinary answers.
    hits: [service]
    scope: call
    calls: [third_party]
    changes: [{set: TIMEOUT_MS, critical: [0.9, 1.1]}, {set: MAX_RETRIES, to: 0}]
  - name: kill_switch_drops_step
    family: responder
    counts_as: call_skipped
    type: microservice
    about: A switch that was thrown to spare a dependency leaves out a write that users need.
    hits: [service]
    scope: call
    calls: [database]
    via: [flag]
    changes: [{set: skipped_calls, to: [0.7, 1]}]
  - name: hotfix_logs_everything
    family: responder
    counts_as: release_is_slow
    type: container
    about: A hotfix that was meant to show more takes the processors of the service that it watches.
    hits: [service]
    via: [deployment]
    given: [{set: CPU_LIMIT_MILLICORES, critical: [2.4, 3]}]
    changes: [{set: slowdown, to: [3.5, 5]}, {set: error_logs, to: [0.2, 0.5]}]
  - name: fallback_breaks_later_call
    family: responder
    counts_as: bad_data
    type: microservice
    about: A fallback that was turned on to spare a service gives answers that a later call throws on.
    hits: [service, third_party]
    scope: endpoint
    sender: before
    theme: flow
    via: [flag]
    changes: [{set: errors, to: [0.5, 0.9]}]

  # No fault: the page fires, and users are unharmed.
  - name: alert_rule_tightened
    family: no_fault
    type: microservice
    about: An alert's new threshold is below what is normal.
    hits: [balancer, service]
    scope: endpoint
    with: entry
    felt: latency
    theme: monitoring
    via: [alert_rule]
  - name: exporter_counts_errors
    family: no_fault
    type: microservice
    about: An exporter counts some successes as errors.
    hits: [balancer, service]
    scope: endpoint
    with: entry
    via: [deployment]
    changes: [{set: misreported_errors, to: [0.1, 0.3]}]
  - name: exporter_has_wrong_unit
    family: no_fault
    type: container
    about: An exporter reports one route's times in the wrong unit.
    hits: [balancer, service]
    scope: endpoint
    with: entry
    via: [deployment]
    changes: [{set: misreported_time, to: 10}]
  - name: load_test_fails
    family: no_fault
    type: network
    about: A load test's own requests fail, and no user's do.
    hits: [balancer, service]
    scope: endpoint
    with: entry
    slice: tenant
    via: [job]
    changes: [{set: errors, to: [0.5, 0.9]}, {set: traffic, to: [12, 20]}]
  - name: passing_surge
    family: no_fault
    type: storage
    about: A rush of requests slows one journey for a minute, and passes.
    hits: [balancer, service]
    scope: endpoint
    with: entry
    felt: latency
    via: [none]
    changes: [{set: traffic, to: [14, 20], for_s: [30, 40]}]
