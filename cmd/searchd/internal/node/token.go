package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"searchd/cmd/searchd/internal/config"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/access"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

func tokenFile(home string) string { return filepath.Join(home, ".token") }

// readToken returns the token that a server made in a home, or "".
func readToken(home string) string {
	content, _ := os.ReadFile(tokenFile(home)) // What cannot be read is no token.
	return strings.TrimSpace(string(content))
}

// ensureToken returns a home's token, making one unless a whole and private
// one is there. The caller holds the home.
func ensureToken(home string) (string, error) {
	path := tokenFile(home)
	if info, err := os.Lstat(path); err == nil && info.Mode() == 0o600 {
		if token := readToken(home); len(token) >= wire.MinToken {
			return token, nil
		}
	}
	secret := make([]byte, 32)
	rand.Read(secret)
	token := hex.EncodeToString(secret)
	// Writing over the old file would keep its mode.
	err := os.Remove(path)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = os.WriteFile(path, []byte(token+"\n"), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("keep the token: %w", err)
	}
	return token, nil
}

// Mint has the server at opts.URL sign a token. Without a URL it signs here, with the
// named key, or with the server's own token if the name is "".
func Mint(ctx context.Context, opts Options, name string, t wire.NewToken) (wire.Token, error) {
	cfg := opts.Config
	if opts.URL != "" {
		b, err := connectToURL(opts)
		if err != nil {
			return wire.Token{}, err
		}
		return ops.Mint.Call(ctx, b, "", t)
	}
	owner := access.OwnerOf(cmp.Or(cfg.Token, readToken(cfg.Home())))
	for _, k := range append([]access.Key{owner}, accessKeys(cfg)...) {
		if k.Name == cmp.Or(name, owner.Name) && k.Secret != "" {
			return k.Grant().Mint(t)
		}
	}
	return wire.Token{}, wire.Errorf(core.ErrInvalid, "there is no key %s to sign with; give --key the name of a [[keys]] entry, or set SEARCH_TOKEN", wire.Quote(cmp.Or(name, owner.Name)))
}

// accessKeys returns the [[keys]] entries as the server uses them.
func accessKeys(cfg *config.Config) []access.Key {
	keys := make([]access.Key, len(cfg.Keys))
	for i, k := range cfg.Keys {
		keys[i] = access.Key{Name: k.Name, Secret: k.Secret, Right: access.Right(k.Access), Scopes: k.Scopes, Rate: k.Rate, Burst: int(k.Burst)}
	}
	return keys
}
