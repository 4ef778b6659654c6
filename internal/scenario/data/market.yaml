# A marketplace: six teams that share stores, queues and two third parties.
name: market
hosts: 7
zones: [eu-1a, eu-1b, eu-1c]
nodes:
  - {name: edge, kind: balancer, backend: storefront, team: platform, namespace: edge}
  - {name: partner-edge, kind: balancer, backend: seller-api, team: platform, namespace: edge}
  - {name: coredns, resolver: true, replicas: 2, team: platform, namespace: kube-system}

  - name: storefront
    team: web
    language: node
    replicas: 3
    endpoints:
      - name: GET /search
        work_ms: 6
        calls: [{to: session}, {to: search}, {to: ads, optional: true}]
      - name: GET /item
        work_ms: 6
        calls:
          - {to: session}
          - {to: listing, endpoint: GetListing}
          - {to: review, endpoint: ListReviews, parallel: true}
          - {to: recommendation, parallel: true, optional: true}
      - name: POST /basket
        work_ms: 5
        calls: [{to: session}, {to: basket, endpoint: AddItem}]
      - name: POST /checkout
        work_ms: 6
        calls: [{to: session}, {to: checkout}]
      - name: GET /orders
        work_ms: 5
        calls: [{to: session}, {to: order, endpoint: ListOrders}, {to: account, endpoint: GetProfile, parallel: true}]
  - name: seller-api
    team: sellers
    replicas: 2
    endpoints:
      - name: PUT /listing
        work_ms: 6
        calls: [{to: account, endpoint: CheckSeller}, {to: listing, endpoint: UpdateListing}]
      - name: GET /report
        work_ms: 7
        calls: [{to: account, endpoint: CheckSeller}, {to: reporting}]

  - name: session
    team: identity
    replicas: 3
    endpoints:
      - {name: GetSession, work_ms: 1.5, calls: [{to: session-cache}]}
  - {name: session-cache, kind: cache, replicas: 2, team: identity}
  - name: account
    team: identity
    replicas: 2
    endpoints:
      - {name: GetProfile, work_ms: 4, calls: [{to: account-db, endpoint: SELECT users}]}
      - {name: CheckSeller, work_ms: 3, calls: [{to: account-db, endpoint: SELECT sellers}]}
      - {name: GetAddress, work_ms: 3, calls: [{to: account-db, endpoint: SELECT users}]}
  - name: account-db
    kind: database
    team: identity
    endpoints:
      - {name: SELECT users, work_ms: 5, index: USERS_ID}
      - {name: SELECT sellers, work_ms: 5, index: SELLERS_ID}
      - {name: UPDATE points, work_ms: 5, write: true}

  - name: search
    team: discovery
    replicas: 2
    endpoints:
      - name: Search
        work_ms: 9
        calls: [{to: ranking}, {to: listing, endpoint: BatchGet}, {to: pricing, endpoint: Quote, parallel: true}]
  - name: ranking
    team: discovery
    language: python
    replicas: 2
    endpoints:
      - {name: Rank, work_ms: 12, spread: 0.6, calls: [{to: feature-store, endpoint: ItemFeatures}]}
  - name: recommendation
    team: discovery
    language: python
    endpoints:
      - {name: Similar, work_ms: 10, calls: [{to: feature-store, endpoint: UserFeatures}]}
  - name: feature-store
    team: discovery
    replicas: 2
    endpoints:
      - name: ItemFeatures
        work_ms: 3
        calls: [{to: shared-cache, optional: true}, {to: catalog-db, endpoint: SELECT features, on_miss: true}]
      - name: UserFeatures
        work_ms: 3
        calls: [{to: shared-cache, optional: true}, {to: catalog-db, endpoint: SELECT features, on_miss: true}]
  - name: ads
    team: discovery
    endpoints:
      - {name: GetAds, work_ms: 4, calls: [{to: shared-cache, optional: true}]}
  - name: review
    team: discovery
    replicas: 2
    endpoints:
      - {name: ListReviews, work_ms: 5, calls: [{to: catalog-db, endpoint: SELECT reviews}]}
      - {name: SellerRating, work_ms: 5, calls: [{to: catalog-db, endpoint: SELECT reviews}]}

  - name: listing
    team: sellers
    replicas: 3
    endpoints:
      - name: GetListing
        work_ms: 4
        calls:
          - {to: shared-cache, optional: true}
          - {to: catalog-db, endpoint: SELECT listings, on_miss: true}
          - {to: inventory, endpoint: GetStock}
          - {to: pricing, endpoint: Quote, parallel: true}
      - name: BatchGet
        work_ms: 5
        calls: [{to: shared-cache, optional: true}, {to: catalog-db, endpoint: SELECT listings, on_miss: true}]
      - name: UpdateListing
        work_ms: 6
        calls:
          - {to: moderation}
          - {to: catalog-db, endpoint: UPDATE listings}
          - {to: inventory, endpoint: SetStock}
          - {to: listing-events}
  - name: moderation
    team: sellers
    language: python
    endpoints:
      - {name: Screen, work_ms: 9, calls: [{to: riskco, endpoint: POST /v2/content}]}
  - name: inventory
    team: sellers
    replicas: 2
    endpoints:
      - {name: GetStock, work_ms: 3, calls: [{to: orders-db, endpoint: SELECT stock}]}
      - {name: SetStock, work_ms: 4, calls: [{to: orders-db, endpoint: UPDATE stock}]}
      - {name: Reserve, work_ms: 5, calls: [{to: orders-db, endpoint: UPDATE stock}]}
  - name: reporting
    team: sellers
    replicas: 2
    endpoints:
      - name: SalesReport
        work_ms: 12
        calls:
          - {to: orders-db, endpoint: SELECT sales}
          - {to: ledger-db, endpoint: SELECT payouts}
          - {to: review, endpoint: SellerRating, optional: true}
          - {to: tax, endpoint: Summary, parallel: true}
  - name: listing-events
    kind: queue
    team: sellers
    endpoints:
      - {name: listing.changed, work_ms: 180, calls: [{to: indexer}]}
  - name: indexer
    team: discovery
    endpoints:
      - {name: Reindex, work_ms: 9, calls: [{to: catalog-db, endpoint: UPDATE features}, {to: shared-cache, optional: true}]}
  - {name: shared-cache, kind: cache, replicas: 3, team: platform}
  - name: catalog-db
    kind: database
    team: sellers
    replicas: 3
    endpoints:
      - {name: SELECT listings, work_ms: 40, index: LISTINGS_ID}
      - {name: SELECT features, work_ms: 36, index: FEATURES_ITEM_ID}
      - {name: SELECT reviews, work_ms: 6, index: REVIEWS_ITEM_ID}
      - {name: SELECT prices, work_ms: 30, index: PRICES_ITEM_ID}
      - {name: UPDATE listings, work_ms: 6, write: true}
      - {name: UPDATE features, work_ms: 5, write: true}

  - name: basket
    team: purchase
    replicas: 2
    endpoints:
      - name: AddItem
        work_ms: 4
        calls: [{to: inventory, endpoint: GetStock}, {to: pricing, endpoint: Quote, parallel: true}, {to: session-cache}]
      - {name: GetBasket, work_ms: 3, calls: [{to: session-cache}, {to: pricing, endpoint: Total}]}
  - name: pricing
    team: purchase
    replicas: 3
    endpoints:
      - name: Quote
        work_ms: 3
        calls: [{to: price-cache, optional: true}, {to: catalog-db, endpoint: SELECT prices, on_miss: true}]
      - {name: Total, work_ms: 5, calls: [{to: promotion}, {to: tax, endpoint: Calculate}]}
  - {name: price-cache, kind: cache, team: purchase}
  - name: promotion
    team: purchase
    endpoints:
      - {name: Apply, work_ms: 5, calls: [{to: price-cache, optional: true}, {to: account-db, endpoint: SELECT users}]}
  - name: tax
    team: purchase
    replicas: 2
    endpoints:
      - {name: Calculate, work_ms: 6}
      - {name: Summary, work_ms: 8, calls: [{to: ledger-db, endpoint: SELECT payouts}]}
  - name: checkout
    team: purchase
    language: java
    replicas: 2
    endpoints:
      - name: PlaceOrder
        work_ms: 8
        calls:
          - {to: basket, endpoint: GetBasket}
          - {to: shipping, endpoint: Rate, parallel: true}
          - {to: inventory, endpoint: Reserve}
          - {to: payment}
          - {to: order, endpoint: CreateOrder}
  - name: shipping
    team: purchase
    replicas: 2
    endpoints:
      - {name: Rate, work_ms: 6, calls: [{to: account, endpoint: GetAddress}]}
      - {name: Track, work_ms: 5, calls: [{to: orders-db, endpoint: SELECT orders}]}
  - name: payment
    team: purchase
    language: java
    replicas: 2
    endpoints:
      - name: Charge
        work_ms: 9
        calls: [{to: fraud}, {to: paygate, endpoint: POST /v1/charges}, {to: ledger-db, endpoint: INSERT entries}]
  - name: fraud
    team: purchase
    language: python
    replicas: 2
    endpoints:
      - {name: Score, work_ms: 10, spread: 0.6, calls: [{to: riskco, endpoint: POST /v2/score}]}
  - name: order
    team: purchase
    replicas: 2
    endpoints:
      - {name: CreateOrder, work_ms: 6, calls: [{to: orders-db, endpoint: INSERT orders}, {to: order-events}]}
      - {name: ListOrders, work_ms: 5, calls: [{to: orders-db, endpoint: SELECT orders}, {to: shipping, endpoint: Track}]}
  - name: orders-db
    kind: database
    team: purchase
    endpoints:
      - {name: SELECT orders, work_ms: 5, index: ORDERS_USER_ID}
      - {name: SELECT stock, work_ms: 4, index: STOCK_ITEM_ID}
      - {name: SELECT sales, work_ms: 12, index: ORDERS_SELLER_ID}
      - {name: UPDATE stock, work_ms: 5, write: true}
      - {name: INSERT orders, work_ms: 6, write: true}
  - name: ledger-db
    kind: database
    team: purchase
    endpoints:
      - {name: SELECT payouts, work_ms: 7, index: PAYOUTS_SELLER_ID}
      - {name: INSERT entries, work_ms: 6, write: true}
  - name: order-events
    kind: queue
    team: purchase
    replicas: 2
    endpoints:
      - {name: order.placed, work_ms: 220, calls: [{to: notifier}, {to: loyalty}, {to: settlement}]}
  - name: notifier
    team: web
    endpoints:
      - {name: SendReceipt, work_ms: 7, calls: [{to: account, endpoint: GetProfile}]}
  - name: loyalty
    team: identity
    endpoints:
      - {name: AddPoints, work_ms: 5, calls: [{to: account-db, endpoint: UPDATE points}]}
  - name: settlement
    team: purchase
    endpoints:
      - {name: Settle, work_ms: 7, calls: [{to: paygate, endpoint: GET /v1/balance}, {to: ledger-db, endpoint: INSERT entries}]}

  - name: paygate
    kind: third_party
    endpoints: [{name: POST /v1/charges, work_ms: 120, spread: 0.3}, {name: GET /v1/balance, work_ms: 60, spread: 0.3}]
  - name: riskco
    kind: third_party
    endpoints: [{name: POST /v2/score, work_ms: 45, spread: 0.3}, {name: POST /v2/content, work_ms: 70, spread: 0.3}]
traffic:
  - {node: edge, endpoint: GET /search, rate: 8, journey: search}
  - {node: edge, endpoint: GET /item, rate: 9, journey: view an item}
  - {node: edge, endpoint: POST /basket, rate: 6, journey: add to the basket}
  - {node: edge, endpoint: POST /checkout, rate: 6, journey: check out}
  - {node: edge, endpoint: GET /orders, rate: 6, journey: see their orders}
  - {node: partner-edge, endpoint: PUT /listing, rate: 6, journey: edit a listing}
  - {node: partner-edge, endpoint: GET /report, rate: 5, journey: open a sales report}
