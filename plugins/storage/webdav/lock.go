package main

import (
	"hash/fnv"
	"io"
	"strconv"

	"searchd/plugins/sdk"
)

// Apache checks Overwrite and renames in two steps, so several racing MOVEs can
// all succeed. Its locks do exclude each other, so a MOVE is made under one. It
// is not on the object's path, where a LOCK would create an empty object.
const (
	locks = ".locks/"
	// lockNames bounds the empty files that some servers keep for locks.
	lockNames = 256
	// lease, in milliseconds, is how long a writer that dies holds up others.
	lease = 10_000

	lockinfo = `<?xml version="1.0" encoding="utf-8"?>` +
		`<lockinfo xmlns="DAV:"><lockscope><exclusive/></lockscope><locktype><write/></locktype></lockinfo>`
)

// lock waits out other holders. On a server that has no locks it does nothing.
func (s *server) lock(key string) (unlock func(), err error) {
	if s.lockless {
		return func() {}, nil
	}
	if err := s.makeFolder(locks); err != nil {
		return nil, err
	}
	hash := fnv.New32a()
	hash.Write([]byte(key))
	path := locks + strconv.Itoa(int(hash.Sum32()%lockNames))

	for waited, failures := 0, 0; ; {
		status, token, err := s.tryLock(path)
		switch {
		case succeeded(status):
			// If this fails, the lease ends it.
			return func() { _, _ = s.once("UNLOCK", path, nil, "Lock-Token: "+token) }, nil
		case status == 405 || status == 501:
			s.lockless = true
			return func() {}, nil
		case !busy(status):
			failures++
		}
		if failures == 3 || waited > lease*3/2 {
			return nil, s.failure("LOCK", status, err)
		}
		wait := min(max(waited/2, 5), 500)
		sdk.Sleep(wait)
		waited += wait
	}
}

func (s *server) tryLock(path string) (status int, token string, err error) {
	r := s.open("LOCK", path, int64(len(lockinfo)), "Depth: 0", "Timeout: Second-"+strconv.Itoa(lease/1000), "Content-Type: application/xml")
	defer r.Close()
	_, _ = r.Write([]byte(lockinfo)) // Status says why it failed.
	status, err = r.Status()
	_, _ = io.CopyN(io.Discard, r, 4096)
	return status, r.Header("Lock-Token"), err
}
