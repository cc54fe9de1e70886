package node

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"searchd/cmd/searchd/internal/ingest"
	"searchd/core/storage"
	"searchd/internal/limits"
)

// labelsOf keeps a remote store's labels in the store. In its cache they would be
// lost with it, and one folder could then delete another's sources.
func labelsOf(store storage.Store, home string) ingest.Claims {
	if store == nil {
		return ingest.ClaimsIn(filepath.Join(home, labelsFolder))
	}
	return storedClaims{store}
}

type storedClaims struct{ store storage.Store }

const (
	labelsPrefix = "labels/"
	labelsFolder = ".labels"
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

// labelNames lists the claims that the storage has.
func (p location) labelNames(ctx context.Context) (names []string, err error) {
	if p.remote == nil {
		entries, err := os.ReadDir(filepath.Join(p.home, labelsFolder))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), ".") { // A file browser may leave files of its own.
				names = append(names, entry.Name())
			}
		}
		return names, err
	}
	for after := ""; ; {
		page, err := p.remote.List(ctx, labelsPrefix, after, limits.Page)
		for _, object := range page {
			after, names = object.Key, append(names, path.Base(object.Key))
		}
		if err != nil || len(page) < limits.Page {
			return names, err
		}
	}
}

// copyLabels gives a backup the claims that it lacks, and with replace those that differ.
func copyLabels(ctx context.Context, from location, to ingest.Claims, replace bool) error {
	names, err := from.labelNames(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		folder, err := labelsOf(from.remote, from.home).Claimant(ctx, name)
		if err != nil {
			return err
		}
		had, err := to.Claimant(ctx, name)
		if err == nil && folder != "" && had != folder && (had == "" || replace) {
			err = to.Claim(ctx, name, folder)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
