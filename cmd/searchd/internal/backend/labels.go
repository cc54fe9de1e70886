package backend

import (
	"context"
	"errors"
	"io"
	"path/filepath"

	"searchd/cmd/searchd/internal/ingest"
	"searchd/core/storage"
)

// labelsOf keeps a remote store's labels in the store. In its cache they would be
// lost with it, and one folder could then delete another's sources.
func labelsOf(store storage.Store, home string) ingest.Claims {
	if store == nil {
		return ingest.ClaimsIn(filepath.Join(home, ".labels"))
	}
	return storedClaims{store}
}

type storedClaims struct{ store storage.Store }

const (
	labelsPrefix = "labels/"
	maxPath      = 4096
)

func (c storedClaims) Claimant(ctx context.Context, name string) (string, error) {
	body, err := c.store.Get(ctx, labelsPrefix+name, 0, storage.ToEnd)
	if errors.Is(err, storage.ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer body.Close()
	folder, err := io.ReadAll(io.LimitReader(body, maxPath))
	return string(folder), err
}

func (c storedClaims) Claim(ctx context.Context, name, folder string) error {
	if err := c.store.Delete(ctx, labelsPrefix+name); err != nil {
		return err
	}
	return c.store.Create(ctx, labelsPrefix+name, func(w io.Writer) error {
		_, err := io.WriteString(w, folder)
		return err
	})
}
