package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"searchd/cmd/searchd/internal/wire"
)

var keyNameForm = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// A Key is one [[keys]] entry.
type Key struct {
	// Name is what messages and signed tokens call the key.
	Name string
	// Secret is sent as the bearer token, and signs the key's tokens.
	Secret string
	// Access is "read", "write" or "admin".
	Access string
	// Scopes are patterns.
	Scopes []string
	// Rate is in requests a second, and 0 for no limit. Burst may come at once.
	Rate  float64
	Burst int64
}

func (l *loader) readKey(v value) error {
	var k Key
	var secretInFile string
	err := append(l.keySettings(&k), setting{key: "token_file", value: text(&secretInFile, l.secretAtPath)}).read(v)
	switch {
	case err != nil:
		return err
	case k.Secret == "" && secretInFile == "":
		return errors.New(`has no token; add token_file = "path", for a file made by "openssl rand -hex 32"`)
	case k.Secret != "" && secretInFile != "":
		return errors.New("has both token and token_file; remove one")
	case k.Access == "":
		return errors.New(`has no access; add access = "read", "write" or "admin"`)
	case len(k.Scopes) == 0:
		return errors.New(`has no scopes; add names or patterns, such as scopes = ["shop-*"], or ["*"] for all`)
	case k.Burst > 0 && k.Rate == 0:
		return errors.New("has burst but no rate; add the requests a second, such as rate = 50")
	case k.Burst == 0:
		k.Burst = int64(math.Ceil(k.Rate))
	}
	k.Secret = cmp.Or(k.Secret, secretInFile)
	if err := l.checkKeySecret(k.Secret); err != nil {
		return err
	}
	if k.Name == "" {
		file, _ := v.child("token_file").v.(string)
		k.Name = l.defaultKeyName(file)
	}
	l.Keys = append(l.Keys, k)
	return nil
}

// defaultKeyName names the next key after its token's file, or else after its position in the list.
func (c *Config) defaultKeyName(file string) string {
	name, err := c.parseKeyName(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	for n := len(c.Keys) + 1; err != nil; n++ {
		name, err = c.parseKeyName("key-" + strconv.Itoa(n))
	}
	return name
}

func (c *Config) parseKeyName(name string) (string, error) {
	switch {
	case !keyNameForm.MatchString(name):
		return "", fmt.Errorf("%s cannot name a key; use 1 to 64 of a-z, 0-9, _ and -, starting with a letter or a digit", wire.Quote(name))
	case name == wire.OwnerKey:
		return "", fmt.Errorf("%q stands for the server's own token; choose another name", name)
	case slices.ContainsFunc(c.Keys, func(earlier Key) bool { return earlier.Name == name }):
		return "", fmt.Errorf("an earlier key is also named %q; rename one", name)
	}
	return name, nil
}

func (c *Config) checkKeySecret(secret string) error {
	for _, earlier := range c.Keys {
		if earlier.Secret == secret {
			return fmt.Errorf("key %q has the same token; give each its own", earlier.Name)
		}
	}
	if _, err := parseToken(secret); err != nil {
		return fmt.Errorf("its token: %w", err)
	}
	return nil
}
