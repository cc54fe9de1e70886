package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"searchd/cmd/searchd/internal/server/access"
	"searchd/cmd/searchd/internal/wire"
)

var keyNameForm = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

const minRate, maxRate = 0.001, 1_000_000

func (c *Config) readKeys(list value, dir string, lookupEnv func(string) (string, bool)) error {
	entries, ok := list.v.([]any)
	if !ok {
		return errors.New("must be a list of tables; start each with [[keys]]")
	}
	for i, entry := range entries {
		v := value{list.doc, itemPath(list.path, i), entry}
		if err := c.readKey(v, dir, lookupEnv); err != nil {
			return v.place(err)
		}
	}
	return nil
}

func (c *Config) readKey(v value, dir string, lookupEnv func(string) (string, bool)) error {
	var k access.Key
	var right, file, inFile string
	var burst int64
	err := keys{
		"name": text(&k.Name, c.parseKeyName),
		"token_file": text(&inFile, func(name string) (_ string, err error) {
			if file, err = pathFrom(dir)(name); err != nil {
				return "", err
			}
			c.SecretFiles = append(c.SecretFiles, file)
			return readSecretFile(file)
		}),
		"token": func(v value) (err error) {
			k.Secret, err = c.readSecret(v, dir, lookupEnv)
			return err
		},
		"access": text(&right, oneOf(string(access.Read), string(access.Write), string(access.Admin))),
		"scopes": texts(&k.Scopes, func(pattern string) (string, error) { return pattern, access.CheckPattern(pattern) }),
		"rate":   number(&k.Rate, minRate, maxRate),
		"burst":  whole(&burst, 1, maxRate),
	}.read(v)
	switch {
	case err != nil:
		return err
	case k.Secret == "" && inFile == "":
		return errors.New(`has no token; add token_file = "path", for a file made by "openssl rand -hex 32"`)
	case k.Secret != "" && inFile != "":
		return errors.New("has both token and token_file; remove one")
	case right == "":
		return errors.New(`has no access; add access = "read", "write" or "admin"`)
	case len(k.Scopes) == 0:
		return errors.New(`has no scopes; add names or patterns, such as scopes = ["shop-*"], or ["*"] for all`)
	case burst > 0 && k.Rate == 0:
		return errors.New("has burst but no rate; add the requests a second, such as rate = 50")
	case burst == 0:
		burst = int64(math.Ceil(k.Rate))
	}
	k.Secret, k.Right, k.Burst = cmp.Or(k.Secret, inFile), access.Right(right), int(burst)
	if err := c.checkKeySecret(k.Secret); err != nil {
		return err
	}
	if k.Name == "" {
		k.Name = c.nameAfter(file)
	}
	c.Keys = append(c.Keys, k)
	return nil
}

// nameAfter names the next key after its token's file, or failing that its place.
func (c *Config) nameAfter(file string) string {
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
	case name == access.OwnerKey:
		return "", fmt.Errorf("%q stands for the server's own token; choose another name", name)
	}
	for _, earlier := range c.Keys {
		if earlier.Name == name {
			return "", fmt.Errorf("an earlier key is also named %q; rename one", name)
		}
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

// texts reads a list of strings through a parser.
func texts(dst *[]string, parse func(string) (string, error)) func(value) error {
	return func(list value) error {
		items, ok := list.v.([]any)
		if !ok {
			return errors.New(`must be a list of strings, such as ["one", "two"]`)
		}
		*dst = make([]string, len(items))
		for i, item := range items {
			if err := text(&(*dst)[i], parse)(value{v: item}); err != nil {
				return err
			}
		}
		return nil
	}
}

// whole reads an integer from least to most.
func whole(dst *int64, least, most int64) func(value) error {
	return into(dst, func(v value) (int64, error) {
		if n, ok := v.v.(int64); ok && least <= n && n <= most {
			return n, nil
		}
		return 0, fmt.Errorf("must be a whole number from %d to %d, without quotes", least, most)
	})
}
