package node

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"searchd/cmd/searchd/internal/wire"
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
