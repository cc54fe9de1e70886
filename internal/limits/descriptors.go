package limits

import (
	"sync"
	"syscall"
)

// StoreRequests returns how many reads of a remote store may run at once for searches, and how
// many idle connections to it are kept. A cold search makes hundreds. Most descriptors are left
// for other uses.
func StoreRequests() int { return storeRequests() }

var storeRequests = sync.OnceValue(func() int {
	const fewest, most = 16, 1024
	var descriptors syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &descriptors); err != nil {
		return fewest
	}
	return int(min(max(descriptors.Cur/4, fewest), most))
})
