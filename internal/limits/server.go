package limits

import "time"

// The defaults of the HTTP server's bounds, which the configuration may change.
const (
	DefaultReadTimeout   = 2 * time.Minute
	DefaultWriteTimeout  = time.Minute
	DefaultIdleTimeout   = 2 * time.Minute
	DefaultSearchTimeout = 30 * time.Second
	DefaultBodyMemory    = 256 << 20 // room for the largest body and some small ones
	DefaultRequests      = 1024      // reads in progress, and as many writes
	DefaultConnections   = 4096      // open connections
)
