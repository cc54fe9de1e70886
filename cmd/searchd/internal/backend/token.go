package backend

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

func tokenFile(storage string) string { return filepath.Join(storage, ".token") }

// keptToken returns the token that a server made for the storage, or "".
func keptToken(storage string) string {
	content, _ := os.ReadFile(tokenFile(storage)) // What cannot be read is no token.
	return strings.TrimSpace(string(content))
}

// keepToken returns the storage's token, making one unless a whole and private
// one is there. The caller holds the storage.
func keepToken(storage string) (string, error) {
	path := tokenFile(storage)
	if info, err := os.Lstat(path); err == nil && info.Mode() == 0o600 {
		if token := keptToken(storage); len(token) >= wire.MinToken {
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
