# What changes say of themselves. Harmful and harmless ones are told from the same lists.
# {node} is the service, {op} one of its endpoints, {peer} something that it calls, and
# {n} and {m} are numbers, the second the larger.
code:
  errors:
    - {title: "Simplify validation in {op}", flag: lean-validation, diff: "- if (input.meta != null) check(input.meta)\n+ check(input.meta)"}
    - {title: "Use the new model classes in {op}", flag: model-v2, diff: "- row = LegacyRecord.from(result)\n+ row = Record.from(result)"}
    - {title: "Stop swallowing exceptions in the handler", flag: strict-handler, diff: "- catch (e) { log(e); return fallback }\n+ catch (e) { log(e); throw e }"}
    - {title: "Read locale and currency from the request context", flag: context-locale, diff: "- locale = user.locale or DEFAULT\n+ locale = ctx.preferences.locale"}
    - {title: "Upgrade the web framework", flag: new-router, diff: "- framework {n}.4\n+ framework {n}.7"}
  speed:
    - {title: "Sort and deduplicate results in {op}", flag: dedupe-results, diff: "+ items = unique(sort(items, by: score))"}
    - {title: "Add an audit hook to {op}", flag: audit-hook, diff: "+ audit.record(request, response).await()"}
    - {title: "Match rules with regular expressions", flag: regex-rules, diff: "- rule.prefix.matches(value)\n+ compile(rule.pattern).matches(value)"}
    - {title: "Refresh the lookup table in the background", flag: background-refresh, diff: "+ every({m}s) { with lock { table = load() } }"}
    - {title: "Switch to the new serializer", flag: new-serializer, diff: "- codec = FastJson()\n+ codec = SchemaJson(validate: true)"}
  memory:
    - {title: "Keep recent results of {op} in memory", flag: local-memo, diff: "+ recent[key(request)] = result"}
    - {title: "Add per-user labels to internal metrics", flag: user-metrics, diff: "- timer(op)\n+ timer(op, user.id)"}
    - {title: "Preload reference data at start", flag: preload-data, diff: "+ reference = loadAll(pages: {m})"}
    - {title: "Subscribe to configuration updates per session", flag: live-config, diff: "+ config.onChange(session.reload)"}
  connections:
    - {title: "Use a dedicated client for {peer}", flag: dedicated-client, diff: "- client = shared.client\n+ client = newClient(keepAlive: true)"}
    - {title: "Wrap {op} in one transaction", flag: single-transaction, diff: "+ tx = db.begin()\n  handle(request)\n+ if ok: tx.commit()"}
    - {title: "Stream responses from {peer}", flag: streamed-reads, diff: "- body = response.readAll()\n+ body = response.stream()"}
    - {title: "Write temporary exports to files", flag: export-to-file, diff: "+ file = open(tempPath())\n+ file.write(rows)"}
  cache:
    - {title: "Include the locale and device in cache keys", flag: keyed-by-device, diff: "- key = id\n+ key = id + ':' + locale + ':' + device"}
    - {title: "Cache whole responses of {op}", flag: response-cache, diff: "+ cache.set(hash(request), response, ttl: {m}m)"}
    - {title: "Version the cache namespace", flag: cache-v2, diff: "- prefix = 'v{n}'\n+ prefix = 'v{m}'"}
    - {title: "Warm related keys on each read", flag: warm-related, diff: "+ for other in related(id): cache.prefetch(other)"}
  query:
    - {title: "Filter archived rows in the query for {op}", flag: filter-archived, diff: "- WHERE owner_id = $1\n+ WHERE owner_id = $1 AND lower(state) <> 'archived'"}
    - {title: "Lock rows before updating them", flag: row-locks, diff: "- SELECT id FROM items\n+ SELECT id FROM items FOR UPDATE"}
    - {title: "Add totals to {op}", flag: show-totals, diff: "+ total = query('SELECT count(*) FROM items')"}
    - {title: "Move {op} to the query builder", flag: query-builder, diff: "- db.query(SQL_BY_ID, id)\n+ Items.where(id).include(all).first()"}
  payload:
    - {title: "Add attributes to what is sent to {peer}", flag: rich-payload, diff: "  id: item.id\n+ attributes: item.attributes"}
    - {title: "Send amounts as decimal strings", flag: decimal-amounts, diff: "- amount: cents\n+ amount: format(cents / 100)"}
    - {title: "Raise the default page size", flag: larger-pages, diff: "- limit = request.limit or {n}\n+ limit = request.limit or config.pageSize"}
    - {title: "Embed related records in {op}", flag: embed-related, diff: "- related: ids\n+ related: expand(ids)"}
    - {title: "Leave unset fields out of replies", flag: omit-empty, diff: "- encode(reply)\n+ encode(reply, omitEmpty: true)"}
  calls:
    - {title: "Fetch details from {peer} for each item", flag: item-details, diff: "- details = client.batch(ids)\n+ details = ids.map(client.get)"}
    - {title: "Check with {peer} again before replying", flag: double-check, diff: "+ if stale(result): result = client.get(id)"}
    - {title: "Adopt the shared client library", flag: shared-client, diff: "- client = Http(timeout, retries)\n+ client = Platform.client('{peer}')"}
    - {title: "Poll {peer} until the result is final", flag: poll-status, diff: "+ while not result.final: result = client.status(id)"}
  flow:
    - {title: "Return early from {op} when nothing changed", flag: skip-unchanged, diff: "+ if request.etag == last.etag: return ok()"}
    - {title: "Skip {peer} for requests seen before", flag: idempotent-skip, diff: "+ if seen.contains(request.key): return ok()"}
    - {title: "Hide records that fail the visibility check", flag: visibility-check, diff: "- return rows\n+ return rows.filter(visibleTo(user))"}
    - {title: "Fall back to a default when the lookup is unsure", flag: soft-fallback, diff: "- throw NotFound(id)\n+ return []"}
  network:
    - {title: "Turn on HTTP/2 towards {peer}", flag: http2-upstream, diff: "- protocol: http/1.1\n+ protocol: h2"}
    - {title: "Upgrade the sidecar proxy", flag: new-sidecar, diff: "- proxy: 1.{n}\n+ proxy: 1.{m}"}
    - {title: "Prefer endpoints in the same zone", flag: zone-affinity, diff: "+ trafficDistribution: PreferClose"}
    - {title: "Mirror a sample of traffic for analysis", flag: mirror-traffic, diff: "+ mirror: {percent: {n}}"}
  disk:
    - {title: "Keep a history of each change to a record", flag: record-history, diff: "+ history.insert(before, after)"}
    - {title: "Store raw requests for debugging", flag: keep-raw, diff: "+ rawRequests.insert(request.body)"}
    - {title: "Move the clean-up of old rows to the new scheduler", flag: new-cleanup, diff: "- cron('*/5 * * * *', purge)\n+ scheduler.register(purge)"}
    - {title: "Spool reports to local disk", flag: spool-reports, diff: "+ spool.append(report); spool.sync()"}
  dns:
    - {title: "Move to the slim base image", flag: slim-image, diff: "- FROM base:full\n+ FROM base:slim"}
    - {title: "Find {peer} by its short name", flag: short-names, diff: "- host: {peer}.svc.cluster.local.\n+ host: {peer}"}
    - {title: "Pick up changed addresses sooner", flag: fresh-addresses, diff: "- resolver.cacheFor({m}s)\n+ resolver.cacheFor(config.dnsTtl)"}
  credentials:
    - {title: "Load credentials from the mounted volume", flag: mounted-secrets, diff: "- creds = vault.watch(path)\n+ creds = files.read(path)"}
    - {title: "Upgrade the identity client", flag: identity-v2, diff: "- identity-client {n}.2\n+ identity-client {n}.6"}
    - {title: "Share one credential cache between workers", flag: shared-credentials, diff: "- token = issuer.token()\n+ token = once(issuer.token)"}
  capacity:
    - {title: "Check dependencies in the readiness handler", flag: deep-readiness, diff: "- return 200\n+ return all(dependencies.ping()) ? 200 : 503"}
    - {title: "Run migrations and warm-up before serving", flag: warm-start, diff: "+ await warmUp()\n  server.listen()"}
    - {title: "Upgrade the runtime", flag: new-runtime, diff: "- runtime {n}.0\n+ runtime {n}.3"}
  monitoring:
    - {title: "Upgrade the metrics exporter", flag: exporter-v2, diff: "- exporter 0.{n}\n+ exporter 0.{m}"}
    - {title: "Report requests under the new conventions", flag: new-conventions, diff: "- record(status, millis)\n+ record(outcomeOf(response), elapsed)"}
    - {title: "Log more of each request", flag: verbose-requests, diff: "- log.debug(summary(request))\n+ log.info(dump(request))"}
chores:
  - {title: "Update dependencies", flag: new-defaults, diff: "  {m} packages updated"}
  - {title: "Fix a typo in an error message", flag: new-copy, diff: "- 'not avaliable'\n+ 'not available'"}
  - {title: "Remove an experiment that has ended", flag: cleanup, diff: "- if experiment('b'): renderB()"}
  - {title: "Weekly release", flag: weekly-features, diff: "  {n} commits by {n} authors"}
migration:
  - {title: "Add a column with a default", diff: "+ ALTER TABLE items ADD COLUMN source text DEFAULT 'app'"}
  - {title: "Backfill the normalized column", diff: "+ UPDATE items SET normalized = lower(name) WHERE normalized IS NULL"}
  - {title: "Replace an index with a partial one", diff: "- INDEX items_owner\n+ INDEX items_owner_live WHERE deleted_at IS NULL"}
  - {title: "Drop indexes reported as unused", diff: "- {n} indexes"}
  - {title: "Keep deleted rows for audits", diff: "- ON DELETE CASCADE\n+ deleted_at timestamptz"}
job:
  - {title: "Start the export for finance", diff: "job: export-{n}\nparallelism: {n}"}
  - {title: "Reprocess last week's records", diff: "job: reprocess-{m}\nbatch: {m}00"}
  - {title: "Run a consistency check against {peer}", diff: "job: reconcile-{n}\nworkers: {n}"}
  - {title: "Backfill for the new report", diff: "job: backfill-{m}\nsince: {m} days"}
load_test:
  - {title: "Start a load test of {op}", diff: "job: load-test-{n}\ntenant: synthetic"}
policy:
  - {title: "Apply the default egress policy to {node}", diff: "+ policyTypes: [Egress]\n+ egress: [{to: [{podSelector: {tier: backend}}]}]"}
  - {title: "Select peers by the new labels", diff: "- matchLabels: {app: {peer}}\n+ matchLabels: {app.kubernetes.io/name: {peer}}"}
drain:
  - {title: "Drain {node} for a kernel update", diff: "+ unschedulable: true"}
  - {title: "Retire {node} from the old pool", diff: "+ unschedulable: true"}
setting:
  - "Right-size {node}"
  - "Align {node} with the platform's defaults"
  - "Tune {node} after the capacity review"
  - "Apply the recommended settings to {node}"
  - "Sync the configuration of {node}"
mitigation:
  - "Incident: protect {node} while we investigate"
  - "Mitigate the earlier errors at {node}"
  - "Stopgap for {node}, to be reverted"
# Lines that a release may add to a log, and that mean nothing.
remarks:
  - "warn: falling back to the default for an unset option ({small} times)"
  - "warn: response from a dependency lacks an optional header"
  - "error: could not parse the experiment assignment for user {big}, ignoring it"
  - "warn: slow lookup took {pid} ms in a background task"
  - "error: failed to publish a usage event {id}: buffer full, dropped"
  - "warn: connection {id} was idle too long and has been replaced"
  - "info: loaded {small} rules from the new source"
  - "error: retry budget check skipped: no policy found"
  - "warn: cache entry {id} has an old layout, recomputing"
