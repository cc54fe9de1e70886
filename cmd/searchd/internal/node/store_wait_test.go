package node

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/storage"
	"searchd/internal/testkit/check"
)

// slowToCompile is a plugin's store whose first call takes twice the wait for an answer.
type slowToCompile struct {
	storage.Store
	compiled time.Time
}

func (s slowToCompile) Load(ctx context.Context) error {
	select {
	case <-time.After(time.Until(s.compiled)):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (s slowToCompile) List(ctx context.Context, _, _ string, _ int) ([]storage.Object, error) {
	return nil, s.Load(ctx)
}

func TestCompilingAStoragePluginIsNoPartOfTheWaitForItsAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		check.NoError(t, awaitAnswer(t.Context(), slowToCompile{compiled: time.Now().Add(2 * commandWait)}))
	})
}
