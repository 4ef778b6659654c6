# A food delivery company: ten teams, with shared stores and
# brokers, and five third parties.
name: company
hosts: 14
zones: [us-1a, us-1b, us-1c]
nodes:
  - {name: app-gateway, kind: balancer, backend: app-bff, replicas: 2, team: platform, namespace: edge}
  - {name: merchant-gateway, kind: balancer, backend: merchant-bff, team: platform, namespace: edge}
  - {name: courier-gateway, kind: balancer, backend: courier-bff, team: platform, namespace: edge}
  - {name: coredns, resolver: true, replicas: 2, team: platform, namespace: kube-system}

  - name: app-bff
    team: apps
    language: node
    replicas: 3
    endpoints:
      - name: GET /home
        work_ms: 6
        calls:
          - {to: auth, endpoint: Verify}
          - {to: feed}
          - {to: banner, optional: true, parallel: true}
          - {to: experiment, optional: true, parallel: true}
      - {name: GET /search, work_ms: 5, calls: [{to: auth, endpoint: Verify}, {to: search}]}
      - name: GET /menu
        work_ms: 5
        calls:
          - {to: auth, endpoint: Verify}
          - {to: menu, endpoint: GetMenu}
          - {to: rating, endpoint: Summary, optional: true, parallel: true}
      - {name: POST /cart, work_ms: 5, calls: [{to: auth, endpoint: Verify}, {to: cart, endpoint: Update}]}
      - {name: POST /order, work_ms: 6, calls: [{to: auth, endpoint: Verify}, {to: checkout}]}
      - {name: GET /track, work_ms: 4, calls: [{to: auth, endpoint: Verify}, {to: tracking}]}
      - {name: POST /help, work_ms: 5, calls: [{to: auth, endpoint: Verify}, {to: support}]}
  - name: merchant-bff
    team: merchants
    language: node
    replicas: 2
    endpoints:
      - {name: PUT /menu, work_ms: 6, calls: [{to: merchant, endpoint: Authorize}, {to: menu, endpoint: Edit}]}
      - name: GET /dashboard
        work_ms: 7
        calls:
          - {to: merchant, endpoint: Authorize}
          - {to: insights}
          - {to: payout, endpoint: Statement, parallel: true}
  - name: courier-bff
    team: logistics
    language: go
    replicas: 2
    endpoints:
      - name: POST /location
        work_ms: 3
        calls:
          - {to: courier, endpoint: Authorize}
          - {to: location, endpoint: Report}
      - {name: POST /accept, work_ms: 5, calls: [{to: courier, endpoint: Authorize}, {to: dispatch, endpoint: Accept}]}
  - name: banner
    team: apps
    endpoints:
      - {name: Pick, work_ms: 4, calls: [{to: content-cache, optional: true}]}
  - name: experiment
    team: apps
    replicas: 2
    endpoints:
      - {name: Assign, work_ms: 2, calls: [{to: session-cache, optional: true}]}
  - name: support
    team: apps
    replicas: 2
    endpoints:
      - name: OpenTicket
        work_ms: 7
        calls:
          - {to: order, endpoint: Get}
          - {to: refund}
          - {to: profile, endpoint: Get}
          - {to: support-db, endpoint: INSERT tickets}
  - name: support-db
    kind: database
    team: apps
    endpoints:
      - {name: INSERT tickets, work_ms: 6, write: true}
      - {name: SELECT templates, work_ms: 4, index: TEMPLATES_KEY}

  - name: auth
    team: identity
    language: go
    replicas: 3
    endpoints:
      - {name: Verify, work_ms: 1.5, calls: [{to: session-cache}]}
  - name: profile
    team: identity
    replicas: 2
    endpoints:
      - {name: Get, work_ms: 3, calls: [{to: user-db, endpoint: SELECT users}]}
      - {name: Address, work_ms: 3, calls: [{to: user-db, endpoint: SELECT addresses}]}
  - name: membership
    team: identity
    replicas: 2
    endpoints:
      - name: Benefits
        work_ms: 4
        calls:
          - {to: session-cache, optional: true}
          - {to: user-db, endpoint: SELECT plans}
      - {name: Accrue, work_ms: 5, calls: [{to: user-db, endpoint: UPDATE points}]}
  - name: consent
    team: identity
    endpoints:
      - {name: Check, work_ms: 3, calls: [{to: user-db, endpoint: SELECT users}]}
  - {name: session-cache, kind: cache, team: identity, replicas: 3}
  - name: user-db
    kind: database
    team: identity
    replicas: 2
    endpoints:
      - {name: SELECT users, work_ms: 4, index: USERS_ID}
      - {name: SELECT addresses, work_ms: 5, index: ADDRESSES_USER_ID}
      - {name: SELECT plans, work_ms: 4, index: PLANS_USER_ID}
      - {name: UPDATE points, work_ms: 5, write: true}

  - name: feed
    team: discovery
    replicas: 2
    endpoints:
      - name: Build
        work_ms: 8
        calls:
          - {to: personalize}
          - {to: store, endpoint: Nearby}
          - {to: sponsored, optional: true, parallel: true}
  - name: search
    team: discovery
    language: java
    replicas: 2
    endpoints:
      - name: Query
        work_ms: 9
        calls:
          - {to: spell}
          - {to: ranker}
          - {to: store, endpoint: Batch}
          - {to: sponsored, optional: true, parallel: true}
  - name: spell
    team: discovery
    endpoints:
      - {name: Correct, work_ms: 4}
  - name: ranker
    team: discovery
    language: python
    replicas: 2
    endpoints:
      - {name: Rank, work_ms: 12, calls: [{to: features, endpoint: Stores}]}
  - name: personalize
    team: discovery
    language: python
    replicas: 2
    endpoints:
      - {name: Order, work_ms: 10, calls: [{to: features, endpoint: Users}, {to: membership, endpoint: Benefits}]}
  - name: features
    team: discovery
    replicas: 2
    endpoints:
      - name: Stores
        work_ms: 3
        calls:
          - {to: feature-cache, optional: true}
          - {to: feature-db, endpoint: SELECT store_features, on_miss: true}
      - name: Users
        work_ms: 3
        calls:
          - {to: feature-cache, optional: true}
          - {to: feature-db, endpoint: SELECT user_features, on_miss: true}
  - name: sponsored
    team: discovery
    endpoints:
      - {name: Auction, work_ms: 6, calls: [{to: feature-cache, optional: true}]}
  - name: indexer
    team: discovery
    endpoints:
      - name: Index
        work_ms: 9
        calls:
          - {to: feature-db, endpoint: UPDATE store_features}
          - {to: feature-cache, optional: true}
  - name: rating
    team: discovery
    replicas: 2
    endpoints:
      - {name: Summary, work_ms: 4, calls: [{to: store-db, endpoint: SELECT ratings}]}
      - {name: Trend, work_ms: 6, calls: [{to: store-db, endpoint: SELECT ratings}]}
  - {name: feature-cache, kind: cache, team: discovery, replicas: 2}
  - name: feature-db
    kind: database
    team: discovery
    endpoints:
      - {name: SELECT store_features, work_ms: 36, index: STORE_FEATURES_ID}
      - {name: SELECT user_features, work_ms: 34, index: USER_FEATURES_ID}
      - {name: UPDATE store_features, work_ms: 5, write: true}

  - name: merchant
    team: merchants
    replicas: 2
    endpoints:
      - {name: Authorize, work_ms: 3, calls: [{to: store-db, endpoint: SELECT merchants}]}
  - name: store
    team: merchants
    replicas: 3
    endpoints:
      - name: Nearby
        work_ms: 5
        calls:
          - {to: geo, endpoint: Cells}
          - {to: content-cache, optional: true}
          - {to: store-db, endpoint: SELECT stores, on_miss: true}
          - {to: hours}
      - name: Batch
        work_ms: 4
        calls:
          - {to: content-cache, optional: true}
          - {to: store-db, endpoint: SELECT stores, on_miss: true}
  - name: hours
    team: merchants
    endpoints:
      - {name: OpenNow, work_ms: 3}
  - name: menu
    team: merchants
    language: java
    replicas: 3
    endpoints:
      - name: GetMenu
        work_ms: 5
        calls:
          - {to: content-cache, optional: true}
          - {to: store-db, endpoint: SELECT menus, on_miss: true}
          - {to: availability, endpoint: List}
          - {to: media, endpoint: Urls, parallel: true}
      - name: GetItem
        work_ms: 3
        calls:
          - {to: content-cache, optional: true}
          - {to: store-db, endpoint: SELECT menus, on_miss: true}
      - name: Edit
        work_ms: 6
        calls:
          - {to: media, endpoint: Upload}
          - {to: store-db, endpoint: UPDATE menus}
          - {to: availability, endpoint: Set}
          - {to: menu-events}
  - name: availability
    team: merchants
    replicas: 2
    endpoints:
      - {name: List, work_ms: 3, calls: [{to: order-db, endpoint: SELECT stock}]}
      - {name: Set, work_ms: 4, calls: [{to: order-db, endpoint: UPDATE stock}]}
      - {name: Hold, work_ms: 4, calls: [{to: order-db, endpoint: UPDATE stock}]}
  - name: media
    team: merchants
    replicas: 2
    endpoints:
      - {name: Urls, work_ms: 2}
      - {name: Upload, work_ms: 9, calls: [{to: blobstore}]}
  - name: insights
    team: merchants
    language: python
    replicas: 2
    endpoints:
      - name: Dashboard
        work_ms: 12
        calls:
          - {to: order-db, endpoint: SELECT sales}
          - {to: rating, endpoint: Trend, optional: true}
          - {to: forecast, endpoint: Demand, parallel: true}
  - name: menu-events
    kind: queue
    team: merchants
    replicas: 2
    endpoints:
      - {name: menu.changed, work_ms: 180, calls: [{to: indexer}, {to: translator}]}
  - name: translator
    team: merchants
    endpoints:
      - name: Translate
        work_ms: 8
        calls:
          - {to: store-db, endpoint: UPDATE menus}
          - {to: content-cache, optional: true}
  - {name: content-cache, kind: cache, team: platform, replicas: 3}
  - name: store-db
    kind: database
    team: merchants
    replicas: 3
    endpoints:
      - {name: SELECT stores, work_ms: 38, index: STORES_CELL}
      - {name: SELECT menus, work_ms: 42, index: MENUS_STORE_ID}
      - {name: SELECT merchants, work_ms: 4, index: MERCHANTS_ID}
      - {name: SELECT ratings, work_ms: 6, index: RATINGS_STORE_ID}
      - {name: UPDATE menus, work_ms: 6, write: true}

  - name: cart
    team: ordering
    replicas: 2
    endpoints:
      - name: Update
        work_ms: 4
        calls:
          - {to: menu, endpoint: GetItem}
          - {to: quote, endpoint: Estimate}
          - {to: session-cache}
      - {name: Get, work_ms: 3, calls: [{to: session-cache}, {to: quote, endpoint: Final}]}
  - name: quote
    team: ordering
    language: java
    replicas: 2
    endpoints:
      - name: Estimate
        work_ms: 4
        calls:
          - {to: fee, endpoint: Delivery}
          - {to: promo, endpoint: Preview, parallel: true}
      - name: Final
        work_ms: 5
        calls:
          - {to: fee, endpoint: Delivery}
          - {to: promo, endpoint: Redeem, parallel: true}
          - {to: tax, endpoint: Calculate}
  - name: fee
    team: ordering
    replicas: 2
    endpoints:
      - {name: Delivery, work_ms: 4, calls: [{to: surge, endpoint: Multiplier}]}
  - name: promo
    team: ordering
    replicas: 2
    endpoints:
      - name: Preview
        work_ms: 4
        calls:
          - {to: pricing-cache, optional: true}
          - {to: order-db, endpoint: SELECT coupons, on_miss: true}
      - name: Redeem
        work_ms: 5
        calls:
          - {to: membership, endpoint: Benefits}
          - {to: order-db, endpoint: UPDATE coupons}
  - name: tax
    team: ordering
    replicas: 2
    endpoints:
      - {name: Calculate, work_ms: 5, calls: [{to: taxcloud, endpoint: POST /v3/calculate}]}
      - {name: Report, work_ms: 7, calls: [{to: taxcloud, endpoint: GET /v3/report}]}
  - name: checkout
    team: ordering
    language: java
    replicas: 3
    endpoints:
      - name: Place
        work_ms: 8
        calls:
          - {to: cart, endpoint: Get}
          - {to: profile, endpoint: Address, parallel: true}
          - {to: availability, endpoint: Hold}
          - {to: payment, endpoint: Authorize}
          - {to: order, endpoint: Create}
  - name: order
    team: ordering
    language: go
    replicas: 3
    endpoints:
      - {name: Create, work_ms: 6, calls: [{to: order-db, endpoint: INSERT orders}, {to: order-events}]}
      - {name: Get, work_ms: 3, calls: [{to: order-db, endpoint: SELECT orders}]}
      - {name: Assign, work_ms: 4, calls: [{to: order-db, endpoint: UPDATE orders}]}
  - name: order-events
    kind: queue
    team: ordering
    replicas: 3
    endpoints:
      - name: order.placed
        work_ms: 220
        calls:
          - {to: notify, endpoint: Customer}
          - {to: kitchen}
          - {to: membership, endpoint: Accrue}
          - {to: accounting}
  - name: kitchen
    team: merchants
    replicas: 2
    endpoints:
      - {name: Relay, work_ms: 6, calls: [{to: order, endpoint: Get}]}
  - {name: pricing-cache, kind: cache, team: ordering, replicas: 2}
  - name: order-db
    kind: database
    team: ordering
    endpoints:
      - {name: SELECT orders, work_ms: 4, index: ORDERS_ID}
      - {name: SELECT stock, work_ms: 4, index: STOCK_STORE_ID}
      - {name: SELECT coupons, work_ms: 28, index: COUPONS_CODE}
      - {name: SELECT sales, work_ms: 11, index: ORDERS_STORE_ID}
      - {name: UPDATE stock, work_ms: 5, write: true}
      - {name: UPDATE coupons, work_ms: 4, write: true}
      - {name: INSERT orders, work_ms: 6, write: true}
      - {name: UPDATE orders, work_ms: 5, write: true}

  - name: payment
    team: payments
    language: java
    replicas: 2
    endpoints:
      - name: Authorize
        work_ms: 8
        calls:
          - {to: risk, endpoint: Score}
          - {to: wallet, endpoint: Debit}
          - {to: cardnet, endpoint: POST /v1/authorize}
          - {to: ledger, endpoint: Post}
      - {name: Reverse, work_ms: 7, calls: [{to: cardnet, endpoint: POST /v1/refunds}, {to: ledger, endpoint: Post}]}
  - name: risk
    team: payments
    language: python
    replicas: 2
    endpoints:
      - {name: Score, work_ms: 10, calls: [{to: device}, {to: features, endpoint: Users, parallel: true}]}
  - name: device
    team: payments
    endpoints:
      - {name: Fingerprint, work_ms: 4, calls: [{to: session-cache, optional: true}]}
  - name: wallet
    team: payments
    replicas: 2
    endpoints:
      - {name: Debit, work_ms: 4, calls: [{to: ledger-db, endpoint: SELECT balances}]}
  - name: ledger
    team: payments
    language: go
    replicas: 2
    endpoints:
      - {name: Post, work_ms: 4, calls: [{to: ledger-db, endpoint: INSERT entries}]}
  - name: refund
    team: payments
    endpoints:
      - {name: Consider, work_ms: 6, calls: [{to: payment, endpoint: Reverse}]}
  - name: payout
    team: payments
    replicas: 2
    endpoints:
      - {name: Statement, work_ms: 7, calls: [{to: ledger-db, endpoint: SELECT payouts}, {to: tax, endpoint: Report}]}
      - {name: Earn, work_ms: 5, calls: [{to: ledger, endpoint: Post}]}
  - name: accounting
    team: payments
    endpoints:
      - name: Book
        work_ms: 7
        calls:
          - {to: ledger-db, endpoint: INSERT entries}
          - {to: warehouse-db, endpoint: INSERT facts}
  - name: ledger-db
    kind: database
    team: payments
    endpoints:
      - {name: SELECT balances, work_ms: 4, index: BALANCES_USER_ID}
      - {name: SELECT payouts, work_ms: 8, index: PAYOUTS_MERCHANT_ID}
      - {name: INSERT entries, work_ms: 5, write: true}

  - name: courier
    team: logistics
    replicas: 2
    endpoints:
      - {name: Authorize, work_ms: 2, calls: [{to: fleet-db, endpoint: SELECT couriers}]}
  - name: location
    team: logistics
    language: go
    replicas: 3
    endpoints:
      - {name: Report, work_ms: 3, calls: [{to: geo-cache}, {to: geo, endpoint: Cells}, {to: location-events}]}
      - {name: Latest, work_ms: 2, calls: [{to: geo-cache}]}
  - name: dispatch
    team: logistics
    language: java
    replicas: 2
    endpoints:
      - name: Accept
        work_ms: 7
        calls:
          - {to: order, endpoint: Assign}
          - {to: routing, endpoint: Plan}
          - {to: fleet-db, endpoint: UPDATE trips}
          - {to: payout, endpoint: Earn}
          - {to: notify, endpoint: Customer, optional: true}
  - name: tracking
    team: logistics
    replicas: 2
    endpoints:
      - name: Follow
        work_ms: 4
        calls:
          - {to: order, endpoint: Get}
          - {to: location, endpoint: Latest}
          - {to: eta, parallel: true}
  - name: eta
    team: logistics
    language: python
    replicas: 2
    endpoints:
      - {name: Predict, work_ms: 9, calls: [{to: routing, endpoint: Time}]}
  - name: routing
    team: logistics
    replicas: 2
    endpoints:
      - {name: Plan, work_ms: 8, calls: [{to: mapsco, endpoint: GET /directions}]}
      - {name: Time, work_ms: 4, calls: [{to: mapsco, endpoint: GET /matrix}]}
  - name: geo
    team: logistics
    language: go
    replicas: 2
    endpoints:
      - {name: Cells, work_ms: 2}
  - name: surge
    team: logistics
    replicas: 2
    endpoints:
      - name: Multiplier
        work_ms: 3
        calls:
          - {to: pricing-cache, optional: true}
          - {to: fleet-db, endpoint: SELECT supply, on_miss: true}
      - name: Observe
        work_ms: 4
        calls:
          - {to: fleet-db, endpoint: UPDATE supply}
          - {to: pricing-cache, optional: true}
  - name: location-events
    kind: queue
    team: logistics
    replicas: 2
    endpoints:
      - {name: courier.moved, work_ms: 150, calls: [{to: surge, endpoint: Observe}, {to: heatmap}]}
  - {name: geo-cache, kind: cache, team: logistics, replicas: 2}
  - name: fleet-db
    kind: database
    team: logistics
    endpoints:
      - {name: SELECT couriers, work_ms: 3, index: COURIERS_ID}
      - {name: SELECT supply, work_ms: 26, index: SUPPLY_CELL}
      - {name: UPDATE trips, work_ms: 5, write: true}
      - {name: UPDATE supply, work_ms: 4, write: true}

  - name: notify
    team: messaging
    replicas: 2
    endpoints:
      - {name: Customer, work_ms: 5, calls: [{to: consent}, {to: template}, {to: pushly}]}
  - name: template
    team: messaging
    endpoints:
      - {name: Render, work_ms: 5, calls: [{to: support-db, endpoint: SELECT templates}]}
  - name: forecast
    team: data
    language: python
    endpoints:
      - {name: Demand, work_ms: 10, calls: [{to: warehouse-db, endpoint: SELECT facts}]}
  - name: heatmap
    team: data
    language: python
    endpoints:
      - {name: Add, work_ms: 5, calls: [{to: warehouse-db, endpoint: INSERT facts}, {to: geo-cache, optional: true}]}
  - name: warehouse-db
    kind: database
    team: data
    endpoints:
      - {name: SELECT facts, work_ms: 14, index: FACTS_DAY}
      - {name: INSERT facts, work_ms: 4, write: true}

  - name: cardnet
    kind: third_party
    endpoints:
      - {name: POST /v1/authorize, work_ms: 130, spread: 0.3}
      - {name: POST /v1/refunds, work_ms: 110, spread: 0.3}
  - name: taxcloud
    kind: third_party
    endpoints:
      - {name: POST /v3/calculate, work_ms: 45, spread: 0.3}
      - {name: GET /v3/report, work_ms: 70, spread: 0.3}
  - name: mapsco
    kind: third_party
    endpoints:
      - {name: GET /directions, work_ms: 80, spread: 0.3}
      - {name: GET /matrix, work_ms: 50, spread: 0.3}
  - name: pushly
    kind: third_party
    endpoints:
      - {name: POST /push, work_ms: 40, spread: 0.3}
  - name: blobstore
    kind: third_party
    endpoints:
      - {name: PUT /object, work_ms: 60, spread: 0.3}
traffic:
  - {node: app-gateway, endpoint: GET /home, rate: 6, journey: open the app}
  - {node: app-gateway, endpoint: GET /search, rate: 5, journey: search}
  - {node: app-gateway, endpoint: GET /menu, rate: 6, journey: open a menu}
  - {node: app-gateway, endpoint: POST /cart, rate: 5, journey: add to the cart}
  - {node: app-gateway, endpoint: POST /order, rate: 5, journey: place an order}
  - {node: app-gateway, endpoint: GET /track, rate: 5, journey: track an order}
  - {node: app-gateway, endpoint: POST /help, rate: 4, journey: ask for help}
  - {node: merchant-gateway, endpoint: PUT /menu, rate: 5, journey: edit a menu}
  - {node: merchant-gateway, endpoint: GET /dashboard, rate: 4, journey: open the dashboard}
  - {node: courier-gateway, endpoint: POST /location, rate: 6, journey: report their position}
  - {node: courier-gateway, endpoint: POST /accept, rate: 4, journey: accept a trip}
