faults:
  - name: release_throws_errors
    type: microservice
    about: A release fails a share of all requests.
    hits: [service]
    changes: [{set: errors, to: [0.3, 0.8]}]
    fix: rollback
  - name: endpoint_throws_errors
    type: microservice
    about: A release breaks one endpoint.
    hits: [service]
    scope: endpoint
    changes: [{set: errors, to: [0.6, 1]}]
    fix: rollback
  - name: release_is_slow
    type: microservice
    about: A release does many times the work in one endpoint.
    hits: [service]
    scope: endpoint
    changes: [{set: slowdown, to: [8, 25]}]
    fix: rollback
  - name: replica_is_stuck
    type: microservice
    about: One replica stalls in every request.
    hits: [service]
    scope: instance
    changes: [{set: pause_ms, to: [300, 1200]}]
    fix: restart
  - name: periodic_stall
    type: microservice
    about: A background job stalls requests every minute or two.
    hits: [service]
    changes: [{set: pause_ms, to: [300, 900], every_s: [85, 115], for_s: [45, 60]}]
    fix: rollback
  - name: call_fan_out
    type: microservice
    about: A release makes one call per item where one in all would do.
    hits: [service]
    scope: call
    calls: [service, database]
    travels: load
    changes: [{set: repeat, to: [10, 25]}]
    fix: rollback
  - name: retry_storm
    type: microservice
    about: Short timeouts and many retries keep a callee overloaded after a brief stall.
    hits: [service]
    scope: call
    calls: [service, database]
    travels: load
    given: [{set: CPU_LIMIT_MILLICORES, at: callee, critical: [1.8, 2.4]}, {set: BREAKER_THRESHOLD_PERCENT, to: 0}]
    trigger: [{set: slowdown, at: callee, to: [5, 8], for_s: [10, 14]}]
    changes: [{set: TIMEOUT_MS, to: [300, 500]}, {set: MAX_RETRIES, to: [6, 10]}]
  - name: workers_too_few
    type: microservice
    about: The worker pool is set too small.
    hits: [service]
    changes: [{set: MAX_WORKERS, critical: [0.7, 0.92]}]
  - name: worker_leak
    type: microservice
    about: Workers get stuck one by one until none is free.
    hits: [service]
    slow: true
    changes: [{set: held, critical: [1.05, 1.2], ramp_s: [90, 240]}]
    fix: restart
  - name: timeout_too_short
    suite: classic
    type: microservice
    about: Calls time out before the callee can answer.
    hits: [service]
    changes: [{set: TIMEOUT_MS, critical: [0.3, 0.7]}]
  - name: publish_timeout_too_short
    suite: classic
    type: microservice
    about: Publishing times out before the queue can confirm it.
    hits: [service]
    scope: call
    calls: [queue]
    changes: [{set: QUEUE_PUBLISH_TIMEOUT_MS, critical: [0.3, 0.8]}]
  - name: rate_limit_too_low
    type: microservice
    about: The rate limit is below ordinary traffic.
    hits: [service]
    changes: [{set: RATE_LIMIT_RPS, critical: [0.2, 0.55]}]
  - name: breaker_too_eager
    type: microservice
    about: A circuit breaker opens on the few errors that a callee always has.
    hits: [service]
    scope: call
    calls: [service]
    given: [{set: errors, at: callee, to: [0.02, 0.03]}]
    changes: [{set: BREAKER_THRESHOLD_PERCENT, to: [1, 4]}]
  - name: cache_bypassed
    type: microservice
    about: A service stops using its cache, and every read goes to the store behind it.
    hits: [service]
    with: misses
    travels: load
    changes: [{set: USE_CACHE, to: false}]
  - name: consumers_too_few
    type: microservice
    about: A queue has fewer consumers than its traffic needs.
    hits: [queue]
    with: consumers
    changes: [{set: CONSUMER_CONCURRENCY, critical: [0.3, 0.55]}]
  - name: redeliveries_too_few
    type: microservice
    about: Messages that would succeed on another try are dead-lettered.
    hits: [queue]
    with: consumers
    given: [{set: consume_failures, to: [0.2, 0.35]}]
    changes: [{set: RETRY_LIMIT, to: 0}]
  - name: visibility_too_short
    type: microservice
    about: Messages are delivered again while they are still being handled.
    hits: [queue]
    with: consumers
    changes: [{set: VISIBILITY_TIMEOUT_MS, critical: [0.3, 0.6]}]
  - name: in_flight_too_few
    type: microservice
    about: The limit on unacknowledged messages stops deliveries.
    hits: [queue]
    with: consumers
    changes: [{set: MAX_IN_FLIGHT, critical: [0.5, 0.8]}]
  - name: poison_messages_retried
    type: microservice
    about: Unreadable messages are retried without end, and take up every consumer.
    hits: [queue]
    with: consumers
    slow: true
    given: [{set: poison, to: [0.025, 0.035]}]
    changes: [{set: RETRY_LIMIT, to: [2000, 10000]}]
