package config

import (
	"strings"
	"testing"

	"searchd/internal/testkit/check"
)

var keySecret = strings.Repeat("hunter2", 5)

const readerKey = "[[keys]]\ntoken_file = './reader.token'\nscopes = ['legal-*']\naccess = 'read'\n"

func TestAKeyIsNamedAfterItsFileOrItsPlace(t *testing.T) {
	inFolder(t, readerKey+"[[keys]]\ntoken.env = 'KEY'\nscopes = ['*']\naccess = 'admin'\nrate = 2.5\n")
	write(t, "reader.token", keySecret+"\n")
	c := mustLoad(t, Flags{}, env{"KEY": keySecret + "!"})
	check.Equal(t, c.Keys, []Key{
		{Name: "reader", Secret: keySecret, Access: "read", Scopes: []string{"legal-*"}},
		{Name: "key-2", Secret: keySecret + "!", Access: "admin", Scopes: []string{"*"}, Rate: 2.5, Burst: 3},
	})
	check.Equal(t, c.SecretFiles, []string{"reader.token"})
}

func TestBadAccessSettingsAreRefusedWithoutQuotingASecret(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(readerKey, from, to, 1) }
	for content, want := range map[string]string{
		edit("reader.token", "short"):                "its token",
		edit("reader.token", "missing"):              "token_file",
		edit("token_file", "#"):                      "has no token",
		edit("token_file", "token = 'hunter2' #"):    "not kept in this file",
		edit("access", "#"):                          "has no access",
		edit("'read'", "'all'"):                      "access",
		edit("'legal-*'", ""):                        "has no scopes",
		edit("legal-*", "Legal"):                     "can match no scope",
		readerKey + readerKey:                        "the same token",
		readerKey + "token.file = 'reader.token'":    "both token and token_file",
		readerKey + "name = 'server'":                "server's own token",
		readerKey + "burst = 5":                      "no rate",
		"server.tls_cert = 'cert.pem'":               "TLS needs both",
		"server.allow_origins = ['shop.example']":    "not an origin",
		"server.allow_origins = ['https://*.a.com']": "not an origin",
		"defaults.max_sources = -1":                  "whole number",
	} {
		inFolder(t, content)
		write(t, "reader.token", keySecret)
		write(t, "short", "hunter2")
		refused(t, Flags{}, nil, want)
	}
	write(t, DefaultFile, readerKey)
	refused(t, Flags{}, env{"SEARCH_TOKEN": keySecret}, "a token of its own")
}

func TestOriginsAreKeptAsABrowserSendsThem(t *testing.T) {
	inFolder(t, "server.allow_origins = ['https://Shop.example:443/', 'http://localhost:3000']")
	check.Equal(t, mustLoad(t, Flags{}, nil).Origins, []string{"https://shop.example", "http://localhost:3000"})
}
