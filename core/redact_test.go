package core

import (
	"io/fs"
	"strings"
	"syscall"
	"testing"

	"searchd/core/internal/fakestore"
)

func TestStorageErrorsNameTheCauseButNoFile(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.put(note("a", "r1"))
		for _, c := range []struct {
			failing string
			code    Code
		}{{"data/", ErrStorage}, {"roots/", ErrAmbiguous}, {"roots/", ErrStorage}} {
			store.Intercept(func(call fakestore.Call, effect func() error) error {
				if strings.HasPrefix(call.Key, c.failing) {
					return &fs.PathError{Op: "write", Path: "my private/folder", Err: syscall.EIO}
				}
				return effect()
			})
			message := r.refuse(note("b", "r1"), c.code).Message
			if !strings.Contains(message, "input/output error") || strings.Contains(message, "private") {
				t.Errorf("%s says %q", c.code, message)
			}
		}
	})
}
