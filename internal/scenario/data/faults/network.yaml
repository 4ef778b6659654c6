faults:
  - name: link_delay
    type: network
    about: Every packet between two nodes is late.
    hits: [service, balancer, queue]
    scope: link
    changes: [{set: delay_ms, to: [90, 400]}]
    fix: reroute
  - name: link_loss
    type: network
    about: A link drops packets, which are sent again after a pause.
    hits: [service, balancer]
    scope: link
    changes: [{set: loss, to: [0.25, 0.5]}]
    fix: reroute
  - name: link_partition
    type: network
    about: Nothing gets through between two nodes.
    hits: [service, queue]
    scope: link
    changes: [{set: loss, to: 1}]
    fix: reroute
  - name: link_flapping
    type: network
    about: A link drops most packets for a while, every minute or two.
    hits: [service]
    scope: link
    changes: [{set: loss, to: [0.6, 0.9], every_s: [85, 115], for_s: [45, 60]}]
    fix: reroute
  - name: link_congested
    type: network
    about: A link has less bandwidth than its replies need.
    hits: [service]
    scope: link
    changes: [{set: bandwidth_kb, critical: [0.5, 0.85]}]
    fix: reroute
  - name: replica_packet_loss
    type: network
    about: One replica's network interface drops packets.
    hits: [service]
    scope: instance
    changes: [{set: loss, to: [0.3, 0.55]}]
    fix: fail_over
  - name: dns_slow
    type: network
    about: A node's resolver answers slowly.
    hits: [service]
    scope: call
    changes: [{set: dns_delay_ms, to: [150, 600]}]
    fix: reroute
  - name: dns_failing
    type: network
    about: A node's resolver fails many look-ups.
    hits: [service]
    scope: call
    changes: [{set: dns_failures, to: [0.3, 0.8]}]
    fix: reroute
  - name: cache_host_wrong
    type: network
    about: A service looks for its cache under a name that does not resolve.
    hits: [service]
    with: misses
    travels: load
    changes: [{set: CACHE_HOST, to: cache.staging.internal}]
  - name: certificate_expired
    suite: classic
    type: network
    about: A server's certificate has run out.
    hits: [service, balancer]
    silent: true
    changes: [{set: TLS_CERT_VALID, to: false}]
  - name: health_check_wrong
    type: network
    about: A balancer probes a path that does not exist, and takes every backend out.
    hits: [balancer]
    changes: [{set: HEALTH_CHECK_PATH, to: /status}]
  - name: connection_limit_too_low
    type: network
    about: A balancer turns connections away.
    hits: [balancer]
    changes: [{set: MAX_CONNECTIONS, critical: [0.75, 0.95]}]
  - name: idle_timeout_too_short
    type: network
    about: A balancer closes connections that its backends still use.
    hits: [balancer]
    travels: load
    given: [{set: MAX_RETRIES, to: 1}]
    changes: [{set: IDLE_TIMEOUT_MS, critical: [0.1, 0.4]}]
  - name: sticky_session_hotspot
    type: network
    about: Sticky sessions send nearly all traffic to one backend.
    hits: [balancer]
    scope: call
    with: replicas
    travels: load
    given: [{set: hot_session, to: [0.88, 0.98]}, {set: CPU_LIMIT_MILLICORES, at: callee, critical: [1.45, 1.6]}]
    changes: [{set: STICKY_SESSIONS, to: true}]
  - name: backend_weight_skewed
    type: network
    about: One backend is given nearly all the weight.
    hits: [balancer]
    scope: call
    with: replicas
    travels: load
    given: [{set: CPU_LIMIT_MILLICORES, at: callee, critical: [1.45, 1.6]}]
    changes: [{set: WEB_WEIGHT_PRIMARY, to: [95, 100]}]
  - name: noisy_tenant_network
    type: network
    about: A container floods the network interface of its host.
    hits: [service]
    travels: contention
    changes: [{set: network_burn_mb, critical: [2.5, 5]}]
    fix: restart
  - name: host_packet_loss
    type: network
    about: A host's network interface drops packets for all its tenants.
    hits: [host]
    changes: [{set: loss, to: [0.15, 0.35]}]
    fix: fail_over
