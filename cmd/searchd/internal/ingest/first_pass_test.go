package ingest

import (
	"context"
	"errors"
	"testing"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
	"searchd/internal/testkit/check"
)

// failingWrites is a service whose upserts fail with a code.
type failingWrites struct {
	ops.Service
	code core.Code
}

func (s failingWrites) Do(ctx context.Context, c ops.Call) error {
	if c.Op == ops.Upsert.Operation {
		return &core.Error{Code: s.code, Message: "refused"}
	}
	return s.Service.Do(ctx, c)
}

func TestOnlyDamageAndFullStorageLetAWatchOutliveItsFirstPass(t *testing.T) {
	for code, goesOn := range map[core.Code]bool{core.ErrCorrupt: true, core.ErrFull: true, core.ErrReadOnly: false} {
		t.Run(string(code), func(t *testing.T) {
			f := newFixture(t, "a", "one")
			f.Service = failingWrites{f.Service, code}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var reported error
			returned := Watch(ctx, f.Options, check.Must(Folders([]string{f.docs}, "")), func(_ Summary, err error) {
				reported = err
				cancel()
			})
			check.Equal(t, errors.Is(reported, code), goesOn)
			check.Equal(t, errors.Is(returned, code), !goesOn)
		})
	}
}
