package ingest

import (
	"context"
	"os"
	"path/filepath"
)

// Claims remember which folder has each label, under a name of hex digits.
type Claims interface {
	// Claimant returns a folder's path, or "" if there is no claim.
	Claimant(ctx context.Context, name string) (string, error)
	Claim(ctx context.Context, name, folder string) error
}

// ClaimsIn keeps claims as files in the directory that it names.
type ClaimsIn string

// Claimant implements Claims.
func (c ClaimsIn) Claimant(_ context.Context, name string) (string, error) {
	folder, _ := os.ReadFile(filepath.Join(string(c), name)) // What cannot be read claims nothing.
	return string(folder), nil
}

// Claim implements Claims.
func (c ClaimsIn) Claim(_ context.Context, name, folder string) error {
	if err := os.MkdirAll(string(c), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(string(c), name), []byte(folder), 0o600)
}
