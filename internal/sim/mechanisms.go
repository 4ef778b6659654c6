package sim

// blueprints lists the mechanisms, in the order in which their hooks run and their
// series stand. What a seed yields depends on that order, so add new ones last.
var blueprints = []blueprint{
	{params: credentialParams, build: newCredentials},
	{params: cpuParams, build: newCPU},
	{params: memoryParams, build: newMemory},
	{params: hostParams, build: newHosts},
	{params: poolParams, build: newPools},
	{params: fileParams, build: newFiles},
	{params: rateLimitParams, build: newRateLimits},
	{params: networkParams, build: newNetwork},
	{params: cacheParams, build: newCaches},
	{params: dnsParams, build: newDNS},
	{params: breakerParams, build: newBreakers},
	{params: databaseParams, build: newDatabases},
	{params: quorumParams, build: newQuorum},
	{params: balancerParams, build: newBalancers},
	{params: queueParams, build: newQueues},
	{params: diskParams, build: newDisks},
	{params: chatterParams, build: newChatter},
	{params: remarkParams, build: newRemarks},
	{params: payloadParams, build: newPayloads, optional: true},
	{params: audienceParams, build: newAudience, optional: true},
	{build: newRollouts, optional: true},
	{params: replicaParams, build: newReplicas, optional: true},
	{params: probeParams, build: newProbes, optional: true},
	{params: sharingParams, build: newSharing, optional: true},
	{params: resolverParams, build: newResolvers, optional: true},
	{params: expiryParams, build: newExpiry, optional: true},
	{params: tableParams, build: newTables, optional: true},
	{build: newSenders, optional: true},
}

// Each mechanism numbers its parameters from where those of the one before end.
const (
	firstCredentialParam = endOfCoreParams
	firstCPUParam        = endOfCredentialParams
	firstMemoryParam     = endOfCPUParams
	firstHostParam       = endOfMemoryParams
	firstPoolParam       = endOfHostParams
	firstFileParam       = endOfPoolParams
	firstRateLimitParam  = endOfFileParams
	firstNetworkParam    = endOfRateLimitParams
	firstCacheParam      = endOfNetworkParams
	firstDNSParam        = endOfCacheParams
	firstBreakerParam    = endOfDNSParams
	firstDatabaseParam   = endOfBreakerParams
	firstQuorumParam     = endOfDatabaseParams
	firstBalancerParam   = endOfQuorumParams
	firstQueueParam      = endOfBalancerParams
	firstDiskParam       = endOfQueueParams
	firstChatterParam    = endOfDiskParams
	firstRemarkParam     = endOfChatterParams
	firstPayloadParam    = endOfRemarkParams
	firstAudienceParam   = endOfPayloadParams
	firstReplicaParam    = endOfAudienceParams
	firstProbeParam      = endOfReplicaParams
	firstSharingParam    = endOfProbeParams
	firstResolverParam   = endOfSharingParams
	firstExpiryParam     = endOfResolverParams
	firstTableParam      = endOfExpiryParams
	paramCount           = endOfTableParams
)

// The marks that mechanisms put on calls.
const (
	// markMissed is on a look-up that found nothing, and on the call that made it.
	markMissed marks = 1 << iota
	// markCut is on a call whose connection its client has half closed.
	markCut
	// markEmpty is on a call whose reply holds nothing.
	markEmpty
	// markIncomplete is on a call that did not do all that it was for.
	markIncomplete
	// markMalformed is on a call whose request its reader cannot take.
	markMalformed

	// carried are those that a message takes with it through a queue.
	carried = markMalformed
)
