// Code generated from /openapi.json by "npm run generate". DO NOT EDIT.

export interface paths {
    "/v1/{scope}/search": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Find sections */
        post: operations["search"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/_search": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Search several scopes as one */
        post: operations["searchScopes"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/_searches": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Make several searches in one request
         * @description Each has the rights, the filter, the rate and the limits that it would have alone.
         */
        post: operations["searches"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/upsert": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Write one whole source
         * @description Once answered, the source is durable and searchable. The first write creates the scope.
         */
        post: operations["upsert"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/file": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        get?: never;
        /**
         * Write a file of any format
         * @description A file of records, such as a CSV, becomes one source for each record, in one commit.
         */
        put: operations["putFile"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/patch": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Change fields of one source, or of all that pass a filter
         * @description Nothing is embedded, and the revision stays.
         */
        post: operations["patch"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/delete": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Remove one source, or all that pass a filter */
        post: operations["delete"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/batch": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Upsert, patch and delete in one commit */
        post: operations["batch"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/known": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Ask which vectors are stored */
        post: operations["known"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/sources": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        /** List sources in byte order */
        get: operations["listSources"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/source": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        /** Read one source, or one of its sections */
        get: operations["getSource"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/export": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        /** Read every source, from one snapshot */
        get: operations["export"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/changes": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        /** List the live sources written after a version */
        get: operations["listChanges"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/timeline": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        /** List recent commits */
        get: operations["timeline"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/refs": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        /** List branches and tags */
        get: operations["listRefs"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/refs/{name}": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
                /** @example trial */
                name: string;
            };
            cookie?: never;
        };
        /** Read a branch or a tag */
        get: operations["getRef"];
        /** Make a branch or a tag */
        put: operations["createRef"];
        post?: never;
        /** Delete a branch or a tag */
        delete: operations["deleteRef"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/promote": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Give main another ref's content */
        post: operations["promote"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/settings": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        /** Read the settings that are in effect */
        get: operations["getSettings"];
        /**
         * Store settings with a scope
         * @description Each key that is given replaces the stored one, and null unsets it. A scope that does not exist is made.
         */
        put: operations["changeSettings"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/reindex": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        /** Read the progress of a reindex */
        get: operations["getReindex"];
        put?: never;
        /** Change the embedder or the language in the background */
        post: operations["startReindex"];
        /** Cancel a reindex, and delete its branch */
        delete: operations["cancelReindex"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/compact": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Merge and erase now
         * @description Answers once all that was removed before the request has left storage.
         */
        post: operations["compact"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/check": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Verify a scope's files, and look for a word in them */
        post: operations["check"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/repair": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Save what can be read of a damaged scope, and shed the rest
         * @description It covers every branch and tag, in one commit, and answers once the damaged objects have left storage. Without `confirm` it changes nothing.
         */
        post: operations["repair"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/backup": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Copy a scope to other storage */
        post: operations["backup"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/_backup": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Copy several scopes, or all */
        post: operations["backupScopes"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List scopes in byte order */
        get: operations["listScopes"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/status": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        /** Read counts, space and version */
        get: operations["status"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example scratch */
                scope: components["schemas"]["ScopeName"];
            };
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Remove all of a scope's content, in every ref */
        delete: operations["drop"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/{scope}/end": {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example scratch */
                scope: components["schemas"]["ScopeName"];
            };
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Drop a scope, and refuse its writes for ever */
        post: operations["end"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/_tokens": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Sign a short-lived token for a browser */
        post: operations["mintToken"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/_plugins": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the plugins */
        get: operations["listPlugins"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/_plugins/cut": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Show how a chunker cuts a file, and store nothing */
        post: operations["cut"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/_plugins/reload": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Read the configuration again */
        post: operations["reload"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/_cluster": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Show the nodes of the cluster, and which hold some scopes */
        get: operations["cluster"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/_node/step": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Do one step of a search that spans nodes
         * @description Only nodes may ask each other this.
         */
        post: operations["searchStep"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/_node": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Ask a node of a cluster whether it wants requests
         * @description Only nodes may ask each other this.
         */
        get: operations["nodeState"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/healthz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Ask whether the server is alive */
        get: operations["health"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/metrics": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read the metrics, with a key to all scopes */
        get: operations["metrics"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/debug/pprof/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Take a profile, as an admin of all scopes */
        get: operations["profile"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/openapi.json": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read this description */
        get: operations["describe"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/mcp": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Learn that there is no stream of events */
        get: operations["mcpStream"];
        put?: never;
        /**
         * Send a message of the Model Context Protocol
         * @description Streamable HTTP with no session. The tools are search, read_source and list_scopes, with the caller's rights.
         */
        post: operations["mcp"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/ui": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Go to the web page */
        get: operations["toPage"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/ui/": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Open the web page */
        get: operations["page"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/ui/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a file of the web page */
        get: operations["pageFile"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        ScopeName: string;
        SourceID: string;
        Error: {
            /**
             * @description What programs should test.
             * @enum {string}
             */
            error: "invalid" | "unauthorized" | "forbidden" | "not_found" | "conflict" | "space_changed" | "missing_vectors" | "hash_conflict" | "ref_exists" | "ref_in_use" | "read_only" | "ended" | "too_large" | "plugin_failed" | "busy" | "engine" | "corrupt" | "storage" | "fenced" | "ambiguous" | "embedder_unavailable" | "unavailable" | "full";
            /** @description The cause and the fix. Its wording may change. */
            message: string;
            /** @description The source's revision, or the scope's space. */
            current?: string | components["schemas"]["Space"] | null;
            /** @description The chunks that need a vector. */
            hashes?: string[];
            /** @description Why it is unavailable, or `model_changed` with `space_changed`. */
            reason?: string;
            /** @description The followed scopes that are not covered. */
            scopes?: string[];
        };
        /** @description Finite numbers, or base64 of little-endian float32, as many as the space has dimensions. */
        Vector: number[] | string | null | Float32Array | Float64Array;
        Value: string | number | boolean;
        NumberOrNull: number | null;
        /** @description Ascending bounds for each of some fields. [50, 100] counts the matching sources under 50, from 50 and under 100, and from 100 on. */
        Ranges: {
            [key: string]: number[];
        } | null;
        /** @description How many of the first hits the scope's reranker orders anew. True is 30, or limit if that is more. */
        Rerank: boolean | number | null;
        /** @description Metadata. A key has 1 to 64 bytes, and does not start with $. In a write, nested objects become keys joined by dots. */
        Fields: {
            [key: string]: components["schemas"]["Value"] | components["schemas"]["Value"][] | null | components["schemas"]["Fields"];
        } | null;
        Filter: {
            [key: string]: components["schemas"]["Value"] | components["schemas"]["Operators"];
        } | ({
            $and: components["schemas"]["Filter"][];
            $or?: components["schemas"]["Filter"][];
            $not?: components["schemas"]["Filter"];
        } & {
            [key: string]: (components["schemas"]["Value"] | components["schemas"]["Operators"]) | components["schemas"]["Filter"][] | components["schemas"]["Filter"][] | components["schemas"]["Filter"];
        }) | ({
            $and?: components["schemas"]["Filter"][];
            $or: components["schemas"]["Filter"][];
            $not?: components["schemas"]["Filter"];
        } & {
            [key: string]: (components["schemas"]["Value"] | components["schemas"]["Operators"]) | components["schemas"]["Filter"][] | components["schemas"]["Filter"][] | components["schemas"]["Filter"];
        }) | ({
            $and?: components["schemas"]["Filter"][];
            $or?: components["schemas"]["Filter"][];
            $not: components["schemas"]["Filter"];
        } & {
            [key: string]: (components["schemas"]["Value"] | components["schemas"]["Operators"]) | components["schemas"]["Filter"][] | components["schemas"]["Filter"][] | components["schemas"]["Filter"];
        }) | null;
        Operators: {
            $eq?: components["schemas"]["Value"];
            $ne?: components["schemas"]["Value"];
            $gt?: components["schemas"]["Value"];
            $gte?: components["schemas"]["Value"];
            $lt?: components["schemas"]["Value"];
            $lte?: components["schemas"]["Value"];
            $in?: components["schemas"]["Value"][];
            $nin?: components["schemas"]["Value"][];
            $prefix?: string;
            $exists?: boolean;
        };
        /** @description Says which vectors are comparable. Two are equal when all three keys are. */
        Space: {
            model: string;
            dimensions: number;
            version?: string | null;
        };
        /** @description A whole source, with either text or sections. */
        Upsert: {
            source: components["schemas"]["SourceID"];
            /** @description Your name for this content. By default it is derived. The current one writes nothing. */
            revision?: string | null;
            /** @description Only if this is the current revision. Empty means only if there is none. */
            replaces?: string | null;
            title?: string | null;
            /** @description A time, or any string that sorts as bytes. Keep to one form, such as RFC 3339 in UTC. */
            at?: string | null;
            fields?: components["schemas"]["Fields"];
            /** @description The space of your own vectors, or null for words only. Left out, it is the scope's. */
            space?: components["schemas"]["Space"] | null;
            /** @description The embedder that a new scope takes, or none. */
            embedder?: string | null;
            /** @description The searchable fields that a new scope takes, unless its settings name them. */
            searchable?: {
                [key: string]: number;
            } | null;
            /**
             * @description With later, the answer comes once the source is durable and found by words. Its vectors follow.
             * @enum {string|null}
             */
            embed?: "now" | "later" | null;
            /** @description What a new scope takes from the exported one. */
            origin?: {
                language?: string | null;
                record?: components["schemas"]["EmbedderRecord"] | null;
                sources?: number | null;
            } | null;
            sections?: components["schemas"]["Section"][] | null;
            /** @description What cut the sections, as an export gives it. */
            cut_by?: {
                chunker?: string;
                media_type?: string | null;
                name?: string | null;
            } | null;
            /** @description The document for searchd to cut. */
            text?: string | null;
            media_type?: string | null;
            chunker?: string | null;
            /** @description The title of a text that gets no other. A file's name, for example. */
            default_title?: string | null;
        };
        Section: {
            /** @description Unique within the source. */
            id: string;
            heading?: string | null;
            /** @description The headings above it. The outermost comes first. */
            context?: string[] | null;
            /** @description A time, or any string that sorts as bytes. By default the source's. */
            at?: string | null;
            /** @description Any object of up to 1,024 bytes, which hits return. */
            location?: Record<string, unknown> | null;
            chunks: components["schemas"]["Chunk"][];
        };
        Chunk: {
            text: string;
            /** @description A chunk without a vector takes that of a live chunk with this hash. */
            hash?: string | null;
            vector?: components["schemas"]["Vector"];
        };
        /** @description Who made a scope's vectors. */
        EmbedderRecord: {
            name?: string | null;
            model?: string | null;
            digest?: string | null;
            pooling?: string | null;
            query_prefix?: string | null;
            document_prefix?: string | null;
            /**
             * @description Of the model's arithmetic, if it has a choice.
             * @enum {string|null}
             */
            precision?: "int8" | "float32" | null;
            probes?: string | null;
        };
        UpsertResult: {
            source: string;
            revision: string;
            written: boolean;
            chunks: number;
            version: number;
            /** @description The text was not blank, but its chunker kept none of it. */
            empty?: boolean;
            /** @description The revision was the current one, but the title, at, fields or text of sections are not what is stored. */
            differs?: boolean;
        };
        FileResult: {
            source: string;
            revision: string;
            written: boolean;
            chunks: number;
            version: number;
            /** @description The text was not blank, but its chunker kept none of it. */
            empty?: boolean;
            /** @description The revision was the current one, but the title, at, fields or text of sections are not what is stored. */
            differs?: boolean;
            records?: number;
            deleted?: number;
            notes?: string[];
        };
        /** @description Names either a source or a filter. */
        Delete: {
            source?: string | null;
            filter?: components["schemas"]["Filter"];
            /** @description Only if this is the current revision. Empty means only if there is none. */
            replaces?: string | null;
            /** @description From every branch and tag. Not in a batch. */
            everywhere?: boolean | null;
        };
        DeleteResult: {
            source?: string;
            deleted: boolean;
            /** @description How many passed the filter. */
            count?: number;
        };
        /** @description Names either a source or a filter. */
        Patch: {
            source?: string | null;
            filter?: components["schemas"]["Filter"];
            /** @description The fields to set. Null removes one, and those nested in it. */
            fields: components["schemas"]["Fields"] & Record<string, unknown>;
            /** @description Only if this is the current revision. Empty means only if there is none. */
            replaces?: string | null;
        };
        PatchResult: {
            /** @description Whether any source changed. */
            patched: boolean;
            /** @description How many sources it found, with those that had these values already. */
            count: number;
            version: number;
        };
        Batch: {
            ops: {
                upsert?: components["schemas"]["Upsert"] | null;
                delete?: components["schemas"]["Delete"] | null;
                patch?: components["schemas"]["Patch"] | null;
            }[];
            /** @description The sender's name. With sequence, it makes a retry safe. */
            stream?: string | null;
            sequence?: number | null;
        };
        BatchResult: {
            /** @enum {string} */
            outcome: "committed" | "no_change" | "reconciled";
            version: number;
            results: (components["schemas"]["UpsertResult"] | components["schemas"]["DeleteResult"] | components["schemas"]["PatchResult"])[];
        };
        /** @description Needs something to search by, a filter or a sort. */
        Query: {
            q?: string | null;
            /**
             * @default hybrid
             * @enum {string|null}
             */
            mode?: "hybrid" | "lexical" | "semantic" | null;
            /**
             * @description web also reads "a phrase", +word, -word, prefix* and title:word.
             * @default plain
             * @enum {string|null}
             */
            syntax?: "plain" | "web" | null;
            /**
             * @description How many of the words a hit must have. most is as many as any match has.
             * @default any
             * @enum {string|null}
             */
            match?: "any" | "all" | "most" | null;
            /** @description Also match near spellings. */
            typos?: boolean | null;
            /** @description Treat the last word as unfinished. */
            prefix?: boolean | null;
            vector?: components["schemas"]["Vector"];
            space?: components["schemas"]["Space"] | null;
            /** @description In place of q: finds what resembles this, and leaves it out. */
            like?: {
                source: components["schemas"]["SourceID"];
                section?: string | null;
            } | null;
            /** @default 10 */
            limit?: number | null;
            /** @description Hits to pass over. With limit, at most 10,000. */
            offset?: number | null;
            /** @description How many sections each leg of a hybrid search brings. By default 100, or limit if that is more, whatever the offset. */
            depth?: number | null;
            /** @description The least cosine that the semantic leg takes. All that reach it count among the matches. */
            min_similarity?: number | null;
            /** @description Score every vector. The vector index is not used. */
            exact?: boolean | null;
            /** @description Trades the vector index's time for recall, from 0.1. By default the scope's. */
            effort?: number | null;
            filter?: components["schemas"]["Filter"];
            sort?: ({
                /** @description A field, $score, $title, $at or $source. */
                field: string;
                /**
                 * @description By default asc, but desc for $score.
                 * @enum {string|null}
                 */
                order?: "asc" | "desc" | null;
                /**
                 * @description Orders strings as the scope's language does, or by instant. By default they go by their bytes.
                 * @enum {string|null}
                 */
                as?: "text" | "time" | null;
            } | null) | {
                /** @description A field, $score, $title, $at or $source. */
                field: string;
                /**
                 * @description By default asc, but desc for $score.
                 * @enum {string|null}
                 */
                order?: "asc" | "desc" | null;
                /**
                 * @description Orders strings as the scope's language does, or by instant. By default they go by their bytes.
                 * @enum {string|null}
                 */
                as?: "text" | "time" | null;
            }[];
            /** @description Adds total to the answer. */
            count?: boolean | null;
            /** @description The fields whose values to count. */
            facets?: string[] | null;
            /** @description The fields whose least and greatest numbers to find. */
            stats?: string[] | null;
            ranges?: components["schemas"]["Ranges"];
            fields?: components["schemas"]["Fields"];
            /** @description Keeps sections whose at is this or later. */
            after?: string | null;
            /** @description Keeps sections whose at is earlier. */
            before?: string | null;
            /** @description For each leg and each field. 0 leaves it out. */
            weights?: {
                lexical?: number | null;
                semantic?: number | null;
                title?: number | null;
                heading?: number | null;
                context?: number | null;
                body?: number | null;
                /** @description Those of searchable fields, by name. */
                fields?: {
                    [key: string]: number;
                } | null;
                /** @description Of the words' score over a whole section, beside that of its best chunk. Usually 0. */
                section?: number | null;
            } | null;
            /** @description Factors that multiply the score of every lexical match, and reorder the semantic leg's depth. */
            boost?: {
                filter?: components["schemas"]["Filter"];
                /** @description For what passes the filter. */
                factor?: number | null;
                /** @description Gives 1 + weight · ln(1 + value). With half_life it may be $at. */
                field?: string | null;
                /** @default 1 */
                weight?: number | null;
                /** @description Such as 30d, in s, m, h, d, w or y. Gives 1 + weight · ½^(age / half_life). */
                half_life?: string | null;
            }[] | null;
            /**
             * @description By default the scope's, which is rrf unless it is set.
             * @enum {string|null}
             */
            fusion?: "rrf" | "score" | null;
            group?: ("section" | "source" | "chunk" | null) | {
                /** @description Gives the best hit of each of its values. */
                field: string;
            };
            /** @description Leaves out a hit whose words are those of a better one. */
            dedupe?: boolean | null;
            rerank?: components["schemas"]["Rerank"];
            /** @description The position that a followed scope must have reached. */
            min_position?: number | null;
            /** @description A version that a write returned, which the search must see. */
            min_version?: number | null;
            /** @description Keys to add to each hit. */
            include?: ("text" | "fields" | "highlights" | "marks" | "scores" | "explain")[] | null;
            /** @description Adds chunk to each hit, and before and after with the texts of so many neighbours. */
            around?: number | null;
            /** @description Read no stored text, for speed. */
            bare?: boolean | null;
        };
        JointQuery: {
            scopes: components["schemas"]["ScopeName"][];
            q?: string | null;
            /**
             * @default hybrid
             * @enum {string|null}
             */
            mode?: "hybrid" | "lexical" | "semantic" | null;
            /**
             * @description web also reads "a phrase", +word, -word, prefix* and title:word.
             * @default plain
             * @enum {string|null}
             */
            syntax?: "plain" | "web" | null;
            /**
             * @description How many of the words a hit must have. most is as many as any match has.
             * @default any
             * @enum {string|null}
             */
            match?: "any" | "all" | "most" | null;
            /** @description Also match near spellings. */
            typos?: boolean | null;
            /** @description Treat the last word as unfinished. */
            prefix?: boolean | null;
            vector?: components["schemas"]["Vector"];
            space?: components["schemas"]["Space"] | null;
            /** @description In place of q: finds what resembles this, and leaves it out. */
            like?: {
                source: components["schemas"]["SourceID"];
                section?: string | null;
            } | null;
            /** @default 10 */
            limit?: number | null;
            /** @description Hits to pass over. With limit, at most 10,000. */
            offset?: number | null;
            /** @description How many sections each leg of a hybrid search brings. By default 100, or limit if that is more, whatever the offset. */
            depth?: number | null;
            /** @description The least cosine that the semantic leg takes. All that reach it count among the matches. */
            min_similarity?: number | null;
            /** @description Score every vector. The vector index is not used. */
            exact?: boolean | null;
            /** @description Trades the vector index's time for recall, from 0.1. By default the scope's. */
            effort?: number | null;
            filter?: components["schemas"]["Filter"];
            sort?: ({
                /** @description A field, $score, $title, $at or $source. */
                field: string;
                /**
                 * @description By default asc, but desc for $score.
                 * @enum {string|null}
                 */
                order?: "asc" | "desc" | null;
                /**
                 * @description Orders strings as the scope's language does, or by instant. By default they go by their bytes.
                 * @enum {string|null}
                 */
                as?: "text" | "time" | null;
            } | null) | {
                /** @description A field, $score, $title, $at or $source. */
                field: string;
                /**
                 * @description By default asc, but desc for $score.
                 * @enum {string|null}
                 */
                order?: "asc" | "desc" | null;
                /**
                 * @description Orders strings as the scope's language does, or by instant. By default they go by their bytes.
                 * @enum {string|null}
                 */
                as?: "text" | "time" | null;
            }[];
            /** @description Adds total to the answer. */
            count?: boolean | null;
            /** @description The fields whose values to count. */
            facets?: string[] | null;
            /** @description The fields whose least and greatest numbers to find. */
            stats?: string[] | null;
            ranges?: components["schemas"]["Ranges"];
            fields?: components["schemas"]["Fields"];
            /** @description Keeps sections whose at is this or later. */
            after?: string | null;
            /** @description Keeps sections whose at is earlier. */
            before?: string | null;
            /** @description For each leg and each field. 0 leaves it out. */
            weights?: {
                lexical?: number | null;
                semantic?: number | null;
                title?: number | null;
                heading?: number | null;
                context?: number | null;
                body?: number | null;
                /** @description Those of searchable fields, by name. */
                fields?: {
                    [key: string]: number;
                } | null;
                /** @description Of the words' score over a whole section, beside that of its best chunk. Usually 0. */
                section?: number | null;
            } | null;
            /** @description Factors that multiply the score of every lexical match, and reorder the semantic leg's depth. */
            boost?: {
                filter?: components["schemas"]["Filter"];
                /** @description For what passes the filter. */
                factor?: number | null;
                /** @description Gives 1 + weight · ln(1 + value). With half_life it may be $at. */
                field?: string | null;
                /** @default 1 */
                weight?: number | null;
                /** @description Such as 30d, in s, m, h, d, w or y. Gives 1 + weight · ½^(age / half_life). */
                half_life?: string | null;
            }[] | null;
            /**
             * @description By default the scope's, which is rrf unless it is set.
             * @enum {string|null}
             */
            fusion?: "rrf" | "score" | null;
            group?: ("section" | "source" | "chunk" | null) | {
                /** @description Gives the best hit of each of its values. */
                field: string;
            };
            /** @description Leaves out a hit whose words are those of a better one. */
            dedupe?: boolean | null;
            rerank?: components["schemas"]["Rerank"];
            /** @description Keys to add to each hit. */
            include?: ("text" | "fields" | "highlights" | "marks" | "scores" | "explain")[] | null;
            /** @description Adds chunk to each hit, and before and after with the texts of so many neighbours. */
            around?: number | null;
            /** @description Read no stored text, for speed. */
            bare?: boolean | null;
        };
        Answer: {
            results: components["schemas"]["Hit"][];
            /** @description The number of sections that match. */
            total?: number;
            facets?: {
                [key: string]: {
                    value: components["schemas"]["Value"];
                    count: number;
                }[];
            };
            stats?: {
                [key: string]: {
                    min: components["schemas"]["NumberOrNull"];
                    max: components["schemas"]["NumberOrNull"];
                    /** @description How many of the sources have a number there. */
                    count: number;
                };
            };
            /** @description The number of matching sources in each range, from the lowest. */
            ranges?: {
                [key: string]: number[];
            };
            /** @description How many of the scope's chunks still wait for their vectors. */
            pending_vectors?: number;
            version: number;
            /** @description The watermark of a followed scope. */
            indexed_through?: number;
            took_us: number;
        };
        JointAnswer: {
            results: components["schemas"]["Hit"][];
            /** @description The number of sections that match. */
            total?: number;
            facets?: {
                [key: string]: {
                    value: components["schemas"]["Value"];
                    count: number;
                }[];
            };
            stats?: {
                [key: string]: {
                    min: components["schemas"]["NumberOrNull"];
                    max: components["schemas"]["NumberOrNull"];
                    /** @description How many of the sources have a number there. */
                    count: number;
                };
            };
            /** @description The number of matching sources in each range, from the lowest. */
            ranges?: {
                [key: string]: number[];
            };
            /** @description How many of the scopes' chunks still wait for their vectors. */
            pending_vectors?: number;
            scopes: {
                scope: string;
                version: number;
                indexed_through?: number;
            }[];
            took_us: number;
        };
        Searches: {
            searches: components["schemas"]["Search"][];
        };
        /** @description A query with the scope or the scopes that it is for. */
        Search: {
            scope?: string | null;
            /** @description A branch or a tag of scope. By default main. */
            ref?: string | null;
            /** @description In place of scope: several, to be searched as one. */
            scopes?: components["schemas"]["ScopeName"][] | null;
            q?: string | null;
            /**
             * @default hybrid
             * @enum {string|null}
             */
            mode?: "hybrid" | "lexical" | "semantic" | null;
            /**
             * @description web also reads "a phrase", +word, -word, prefix* and title:word.
             * @default plain
             * @enum {string|null}
             */
            syntax?: "plain" | "web" | null;
            /**
             * @description How many of the words a hit must have. most is as many as any match has.
             * @default any
             * @enum {string|null}
             */
            match?: "any" | "all" | "most" | null;
            /** @description Also match near spellings. */
            typos?: boolean | null;
            /** @description Treat the last word as unfinished. */
            prefix?: boolean | null;
            vector?: components["schemas"]["Vector"];
            space?: components["schemas"]["Space"] | null;
            /** @description In place of q: finds what resembles this, and leaves it out. */
            like?: {
                source: components["schemas"]["SourceID"];
                section?: string | null;
            } | null;
            /** @default 10 */
            limit?: number | null;
            /** @description Hits to pass over. With limit, at most 10,000. */
            offset?: number | null;
            /** @description How many sections each leg of a hybrid search brings. By default 100, or limit if that is more, whatever the offset. */
            depth?: number | null;
            /** @description The least cosine that the semantic leg takes. All that reach it count among the matches. */
            min_similarity?: number | null;
            /** @description Score every vector. The vector index is not used. */
            exact?: boolean | null;
            /** @description Trades the vector index's time for recall, from 0.1. By default the scope's. */
            effort?: number | null;
            filter?: components["schemas"]["Filter"];
            sort?: ({
                /** @description A field, $score, $title, $at or $source. */
                field: string;
                /**
                 * @description By default asc, but desc for $score.
                 * @enum {string|null}
                 */
                order?: "asc" | "desc" | null;
                /**
                 * @description Orders strings as the scope's language does, or by instant. By default they go by their bytes.
                 * @enum {string|null}
                 */
                as?: "text" | "time" | null;
            } | null) | {
                /** @description A field, $score, $title, $at or $source. */
                field: string;
                /**
                 * @description By default asc, but desc for $score.
                 * @enum {string|null}
                 */
                order?: "asc" | "desc" | null;
                /**
                 * @description Orders strings as the scope's language does, or by instant. By default they go by their bytes.
                 * @enum {string|null}
                 */
                as?: "text" | "time" | null;
            }[];
            /** @description Adds total to the answer. */
            count?: boolean | null;
            /** @description The fields whose values to count. */
            facets?: string[] | null;
            /** @description The fields whose least and greatest numbers to find. */
            stats?: string[] | null;
            ranges?: components["schemas"]["Ranges"];
            fields?: components["schemas"]["Fields"];
            /** @description Keeps sections whose at is this or later. */
            after?: string | null;
            /** @description Keeps sections whose at is earlier. */
            before?: string | null;
            /** @description For each leg and each field. 0 leaves it out. */
            weights?: {
                lexical?: number | null;
                semantic?: number | null;
                title?: number | null;
                heading?: number | null;
                context?: number | null;
                body?: number | null;
                /** @description Those of searchable fields, by name. */
                fields?: {
                    [key: string]: number;
                } | null;
                /** @description Of the words' score over a whole section, beside that of its best chunk. Usually 0. */
                section?: number | null;
            } | null;
            /** @description Factors that multiply the score of every lexical match, and reorder the semantic leg's depth. */
            boost?: {
                filter?: components["schemas"]["Filter"];
                /** @description For what passes the filter. */
                factor?: number | null;
                /** @description Gives 1 + weight · ln(1 + value). With half_life it may be $at. */
                field?: string | null;
                /** @default 1 */
                weight?: number | null;
                /** @description Such as 30d, in s, m, h, d, w or y. Gives 1 + weight · ½^(age / half_life). */
                half_life?: string | null;
            }[] | null;
            /**
             * @description By default the scope's, which is rrf unless it is set.
             * @enum {string|null}
             */
            fusion?: "rrf" | "score" | null;
            group?: ("section" | "source" | "chunk" | null) | {
                /** @description Gives the best hit of each of its values. */
                field: string;
            };
            /** @description Leaves out a hit whose words are those of a better one. */
            dedupe?: boolean | null;
            rerank?: components["schemas"]["Rerank"];
            /** @description The position that a followed scope must have reached. */
            min_position?: number | null;
            /** @description A version that a write returned, which the search must see. */
            min_version?: number | null;
            /** @description Keys to add to each hit. */
            include?: ("text" | "fields" | "highlights" | "marks" | "scores" | "explain")[] | null;
            /** @description Adds chunk to each hit, and before and after with the texts of so many neighbours. */
            around?: number | null;
            /** @description Read no stored text, for speed. */
            bare?: boolean | null;
        };
        Answers: {
            answers: (components["schemas"]["Answer"] | components["schemas"]["JointAnswer"] | components["schemas"]["Error"])[];
        };
        Hit: {
            rank: number;
            /** @description In a search of several scopes. */
            scope?: string;
            source: string;
            section: string;
            revision: string;
            title: string;
            heading: string | null;
            context: string[];
            at: string | null;
            /** @description Any object of up to 1,024 bytes, which hits return. */
            location: Record<string, unknown> | null;
            /** @description Up to 300 bytes of plain text: escape it for HTML. */
            snippet: string;
            score: number;
            /** @description The legs that found it. The lexical one comes first. */
            signals: ("lexical" | "semantic")[];
            /** @description The number of the hit's chunk in its source, from 0. */
            chunk?: number;
            /** @description The texts of the chunks before it, in order. */
            before?: string[];
            /** @description The texts of those after it. */
            after?: string[];
            /** @description The whole chunk. The snippet comes from it. */
            text?: string;
            fields?: components["schemas"]["Fields"];
            /** @description [from, to) byte ranges in the snippet. They hold the query's words. */
            highlights?: number[][];
            /** @description Such ranges in the title, the heading and the searchable fields. */
            marks?: {
                title: number[][];
                heading: number[][];
                fields: components["schemas"]["FieldMarks"];
            };
            /** @description BM25F, cosine and the reranker's. */
            scores?: {
                lexical?: number;
                semantic?: number;
                rerank?: number;
            };
            explain?: {
                /** @enum {string} */
                fusion?: "rrf" | "score";
                lexical?: components["schemas"]["LegShare"];
                semantic?: components["schemas"]["LegShare"];
                /** @description The hit's factor by each of the search's boosts. */
                boost?: number[];
                rerank?: {
                    score: number;
                    /** @description Its rank before reranking. */
                    fused_rank: number;
                };
            };
        };
        /** @description The searchable fields that hold any of the query's words. A string has its ranges, and an array those of each item. */
        FieldMarks: {
            [key: string]: number[][] | number[][][];
        };
        /** @description What one leg adds to a hit's score. */
        LegShare: {
            rank?: number;
            section: string;
            /** @description That section's, if the search dedupes or groups by a field, and it is not the hit's. */
            source?: string;
            score: number;
            /** @description The product of the boosts. The leg ranks by score times this. */
            boost?: number;
            weight: number;
            share: number;
            in_lieu?: number;
            whole_section?: number;
            words?: {
                word: string;
                term: string;
                score: number;
                idf: number;
                counts: {
                    title: number;
                    heading: number;
                    context: number;
                    body: number;
                    /** @description The searchable fields that have it. */
                    fields?: {
                        [key: string]: number;
                    };
                };
            }[];
        };
        SourcesPage: {
            sources: {
                source: string;
                revision: string;
                at: string | null;
                chunks: number;
            }[];
            next: string | null;
        };
        ChangesPage: {
            sources: {
                source: string;
                revision: string;
                at: string | null;
                chunks: number;
                version: number;
            }[];
            next: string | null;
            /** @description The ref's. The last page's is the after of your next poll. */
            version: number;
        };
        Commit: {
            version: number;
            /** Format: date-time */
            time: string;
            upserts: number;
            deletes: number;
            promoted?: boolean;
        };
        Ref: {
            name: string;
            /** @enum {string} */
            kind: "branch" | "tag";
            from?: string;
            version: number;
            sources: number;
            chunks: number;
            space: components["schemas"]["Space"] | null;
            embedder?: string;
            language: string;
            /** @description main has changes that it lacks. */
            behind: boolean;
            damaged?: boolean;
        };
        ScopeSettings: {
            /** @description The fields whose strings are searched as words. While a reindex runs, those that it leads to. */
            searchable: {
                [key: string]: number;
            };
            synonyms: string[][];
            /** @enum {string} */
            fusion: "rrf" | "score";
            weights: {
                lexical?: number | null;
                semantic?: number | null;
                title?: number | null;
                heading?: number | null;
                context?: number | null;
                body?: number | null;
                /** @description Those of searchable fields, by name. */
                fields?: {
                    [key: string]: number;
                } | null;
                /** @description Of the words' score over a whole section, beside that of its best chunk. Usually 0. */
                section?: number | null;
            };
            language: string;
        };
        SettingsChange: {
            /** @description The fields whose strings are searched as words, with their weights. Other names start a reindex, which embeds nothing. */
            searchable?: {
                [key: string]: number;
            } | null;
            /** @description Groups of words or phrases that stand for each other in a query. */
            synonyms?: string[][] | null;
            /**
             * @description The default of a search.
             * @enum {string|null}
             */
            fusion?: "rrf" | "score" | null;
            /** @description The defaults of a search. */
            weights?: {
                lexical?: number | null;
                semantic?: number | null;
                title?: number | null;
                heading?: number | null;
                context?: number | null;
                body?: number | null;
                /** @description Those of searchable fields, by name. */
                fields?: {
                    [key: string]: number;
                } | null;
                /** @description Of the words' score over a whole section, beside that of its best chunk. Usually 0. */
                section?: number | null;
            } | null;
            /** @description The first write pins it, and only a reindex changes it after that. */
            language?: string | null;
        };
        ReindexStatus: {
            /** @enum {string} */
            state: "none" | "running" | "ready" | "promoted";
            ref?: string;
            embedder?: string;
            language?: string;
            promote: boolean;
            sources: number;
            sources_done: number;
            chunks: number;
            chunks_done: number;
            /** @description Why the last attempt failed. There will be another. */
            error?: string;
        };
        /** @description A scope that does not exist has only exists, and perhaps coverage and indexing. */
        Status: {
            exists: boolean;
            sources?: number;
            chunks?: number;
            bytes?: number;
            space?: components["schemas"]["Space"] | null;
            /** @enum {string} */
            semantic?: "on" | "off";
            version?: number;
            segments?: number;
            embedder?: components["schemas"]["EmbedderRecord"] | null;
            /** @description How many chunks still wait for their vectors. */
            pending_vectors?: number;
            embedding?: {
                embedder: string;
                /** @description At the pace of the last minute. Left out until there is one. */
                seconds_left?: number;
                /** @description Why the last attempt failed. There will be another. */
                error?: string;
                /** @description This process leaves them to the next. */
                idle?: boolean;
                /** @description How many attempts in a row have failed. */
                failures?: number;
            };
            /** @description The fields that it has indexed as words, besides a file's name and folder. */
            searchable?: {
                [key: string]: number;
            };
            /** @description Whether removed bytes are still in storage, when they will be gone, and what keeps them on purpose. */
            erasure?: {
                pending: boolean;
                /** Format: date-time */
                due_at: string | null;
                held_by: string[];
                warning?: string;
            };
            reindex?: components["schemas"]["ReindexStatus"];
            /** @description It works by earlier rules for words, and a reindex would give it the newest. */
            newer_analysis?: boolean;
            /** @description It needs a reindex. */
            stale_analysis?: boolean;
            /** @description The id of the key of its keyed terms. */
            key_id?: string;
            /** @description Its settings have another key. */
            other_key?: boolean;
            /** @description Only for a followed scope. It need not exist yet. */
            coverage?: {
                state: string;
                indexed_through: number;
                lag: number;
                reason: string | null;
                degraded?: boolean;
            };
            /** @description Only while the server is indexing files into it. */
            indexing?: {
                files: number;
                files_done: number;
                bytes: number;
                bytes_done: number;
            };
            /** @description Only while files of a served folder cannot be read. */
            skipped?: {
                count: number;
                /** @description The first 100, by source. */
                files: {
                    source: string;
                    reason: string;
                }[];
            };
            /** @description What the server keeps in step with its disk: the id of each file, and the label and slash of each folder. */
            served?: string[];
            /**
             * Format: date-time
             * @description Only after a repair that lost sources, until the server restarts.
             */
            repaired_at?: string;
        };
        CheckReport: {
            ok: boolean;
            objects: number;
            bytes: number;
            damage: {
                object: string;
                problem: string;
            }[];
            orphans: {
                object: string;
                /** @enum {string} */
                state: "current" | "old_root" | "orphan" | "unfinished" | "foreign" | "unknown";
                bytes: number;
            }[];
            found: {
                object: string;
                /** @enum {string} */
                state: "current" | "old_root" | "orphan" | "unfinished" | "foreign" | "unknown";
                parts: string[];
                live: number;
                removed: number;
                sources: string[];
            }[];
        };
        ScopeCopy: {
            scope: string;
            /** @enum {string} */
            state: "live" | "dropped" | "ended";
            version: number;
            objects: number;
            bytes: number;
            sent: number;
            sent_bytes: number;
            pruned: number;
        };
        CutResult: {
            max_tokens: number;
            documents: {
                source: string;
                media_type: string;
                title: string;
                at?: string;
                fields?: components["schemas"]["Fields"];
                sections: {
                    /** @description Unique within the source. */
                    id: string;
                    heading?: string | null;
                    /** @description The headings above it. The outermost comes first. */
                    context?: string[] | null;
                    /** @description A time, or any string that sorts as bytes. By default the source's. */
                    at?: string | null;
                    /** @description Any object of up to 1,024 bytes, which hits return. */
                    location?: Record<string, unknown> | null;
                    chunks: components["schemas"]["Chunk"][];
                    /** @description The size of each chunk. */
                    tokens: number[];
                }[];
                /** @description What reading the file gave the document, before the chunker. */
                as_read?: {
                    title?: string;
                    at?: string;
                    fields: components["schemas"]["Fields"];
                };
            }[];
            /** @description The file has further records. */
            more: boolean;
            /** @description The reader that took the file, if any did. */
            reader?: string;
            /** @description How the file was read. */
            notes?: string[];
        };
        Plugin: {
            name: string;
            kind: string;
            module: string;
            abi: number;
            sha256: string;
            pinned: boolean;
            trusted: boolean;
            allow_hosts: string[];
            folder?: string;
            secrets: string[];
            files?: string[];
            media_types?: string[];
        };
    };
    responses: {
        /** @description `invalid`: a broken form or limit, or a request that arrived incomplete. */
        Invalid: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                /**
                 * @example {
                 *       "error": "invalid",
                 *       "message": "sections[0].chunks[2].text: must be a string, not a number"
                 *     }
                 */
                "application/json": components["schemas"]["Error"];
            };
        };
        /** @description `unauthorized`: the token is missing or wrong. */
        Unauthorized: {
            headers: {
                "WWW-Authenticate": string;
                [name: string]: unknown;
            };
            content: {
                /**
                 * @example {
                 *       "error": "unauthorized",
                 *       "message": "the token is missing or wrong"
                 *     }
                 */
                "application/json": components["schemas"]["Error"];
            };
        };
        /** @description `forbidden`: the key or the token lacks the right. */
        Forbidden: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                /**
                 * @example {
                 *       "error": "forbidden",
                 *       "message": "this key may not write to the scope"
                 *     }
                 */
                "application/json": components["schemas"]["Error"];
            };
        };
        /** @description `not_found`: no such route, source or ref, or the wrong method. */
        NotFound: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                /**
                 * @example {
                 *       "error": "not_found",
                 *       "message": "the scope has no such source"
                 *     }
                 */
                "application/json": components["schemas"]["Error"];
            };
        };
        /** @description Stored state refuses it: `conflict`, `space_changed`, `missing_vectors`, `hash_conflict`, `ref_exists`, `ref_in_use` or `read_only`. */
        Conflict: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                /**
                 * @example {
                 *       "error": "conflict",
                 *       "message": "the source has another revision",
                 *       "current": "8"
                 *     }
                 */
                "application/json": components["schemas"]["Error"];
            };
        };
        /** @description `ended`: the scope takes no more writes. */
        Ended: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                /**
                 * @example {
                 *       "error": "ended",
                 *       "message": "the scope was ended"
                 *     }
                 */
                "application/json": components["schemas"]["Error"];
            };
        };
        /** @description `too_large`: the body is over 64 MiB, or over what the server has room for. */
        TooLarge: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                /**
                 * @example {
                 *       "error": "too_large",
                 *       "message": "the body is over 64 MiB"
                 *     }
                 */
                "application/json": components["schemas"]["Error"];
            };
        };
        /** @description `plugin_failed`: a chunker or an embedder refused the input, or broke. */
        PluginFailed: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                /**
                 * @example {
                 *       "error": "plugin_failed",
                 *       "message": "the chunker refused the text"
                 *     }
                 */
                "application/json": components["schemas"]["Error"];
            };
        };
        /** @description `busy`: nothing was done. Try again. */
        Busy: {
            headers: {
                /** @description Seconds to wait. */
                "Retry-After": number;
                [name: string]: unknown;
            };
            content: {
                /**
                 * @example {
                 *       "error": "busy",
                 *       "message": "other writes have all the memory"
                 *     }
                 */
                "application/json": components["schemas"]["Error"];
            };
        };
        /** @description `engine`, a fault in searchd, or `corrupt`, damage to this scope's stored bytes. */
        Fault: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                /**
                 * @example {
                 *       "error": "engine",
                 *       "message": "the server failed; its log has the detail"
                 *     }
                 */
                "application/json": components["schemas"]["Error"];
            };
        };
        /** @description `storage`, `fenced`, `embedder_unavailable` or `unavailable`. After `ambiguous` the write may have been committed: send it again. */
        Unavailable: {
            headers: {
                /** @description Seconds to wait. */
                "Retry-After": number;
                [name: string]: unknown;
            };
            content: {
                /**
                 * @example {
                 *       "error": "unavailable",
                 *       "message": "the search took too long",
                 *       "reason": "timeout"
                 *     }
                 */
                "application/json": components["schemas"]["Error"];
            };
        };
        /** @description `full`: the disk or a quota has no room. Nothing was written. */
        Full: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                /**
                 * @example {
                 *       "error": "full",
                 *       "message": "the disk is full"
                 *     }
                 */
                "application/json": components["schemas"]["Error"];
            };
        };
    };
    parameters: {
        /** @example notes */
        scope: components["schemas"]["ScopeName"];
        /**
         * @description The branch or tag to work on.
         * @example main
         */
        ref: string;
    };
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    search: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "q": "steep tea",
                 *       "limit": 5,
                 *       "filter": {
                 *         "lang": "en"
                 *       },
                 *       "facets": [
                 *         "lang"
                 *       ],
                 *       "count": true,
                 *       "include": [
                 *         "text",
                 *         "fields",
                 *         "highlights",
                 *         "marks",
                 *         "scores",
                 *         "explain"
                 *       ]
                 *     }
                 */
                "application/json": components["schemas"]["Query"];
            };
        };
        responses: {
            /** @description The hits, best first. A missing scope has none. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "results": [
                     *         {
                     *           "rank": 1,
                     *           "source": "tea.md",
                     *           "section": "brewing",
                     *           "revision": "7",
                     *           "title": "Tea",
                     *           "heading": "Brewing",
                     *           "context": [],
                     *           "at": null,
                     *           "location": {
                     *             "line": 12
                     *           },
                     *           "snippet": "Steep for three minutes.",
                     *           "score": 0.0164,
                     *           "signals": [
                     *             "lexical"
                     *           ]
                     *         }
                     *       ],
                     *       "version": 1,
                     *       "took_us": 85
                     *     }
                     */
                    "application/json": components["schemas"]["Answer"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    searchScopes: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "scopes": [
                 *         "notes",
                 *         "work"
                 *       ],
                 *       "q": "tea"
                 *     }
                 */
                "application/json": components["schemas"]["JointQuery"];
            };
        };
        responses: {
            /** @description The hits that one scope would give if it held all their sources. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "results": [
                     *         {
                     *           "rank": 1,
                     *           "source": "tea.md",
                     *           "section": "brewing",
                     *           "revision": "7",
                     *           "title": "Tea",
                     *           "heading": "Brewing",
                     *           "context": [],
                     *           "at": null,
                     *           "location": {
                     *             "line": 12
                     *           },
                     *           "snippet": "Steep for three minutes.",
                     *           "score": 0.0164,
                     *           "signals": [
                     *             "lexical"
                     *           ],
                     *           "scope": "notes"
                     *         }
                     *       ],
                     *       "scopes": [
                     *         {
                     *           "scope": "notes",
                     *           "version": 1
                     *         },
                     *         {
                     *           "scope": "work",
                     *           "version": 0
                     *         }
                     *       ],
                     *       "took_us": 310
                     *     }
                     */
                    "application/json": components["schemas"]["JointAnswer"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    searches: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "searches": [
                 *         {
                 *           "scope": "notes",
                 *           "q": "tea"
                 *         },
                 *         {
                 *           "scope": "notes",
                 *           "ref": "gone",
                 *           "q": "tea"
                 *         }
                 *       ]
                 *     }
                 */
                "application/json": components["schemas"]["Searches"];
            };
        };
        responses: {
            /** @description For each search, in order, its answer or its error. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "answers": [
                     *         {
                     *           "results": [
                     *             {
                     *               "rank": 1,
                     *               "source": "tea.md",
                     *               "section": "brewing",
                     *               "revision": "7",
                     *               "title": "Tea",
                     *               "heading": "Brewing",
                     *               "context": [],
                     *               "at": null,
                     *               "location": {
                     *                 "line": 12
                     *               },
                     *               "snippet": "Steep for three minutes.",
                     *               "score": 0.0164,
                     *               "signals": [
                     *                 "lexical"
                     *               ]
                     *             }
                     *           ],
                     *           "version": 1,
                     *           "took_us": 310
                     *         },
                     *         {
                     *           "error": "not_found",
                     *           "message": "ref: scope \"notes\" has no ref \"gone\""
                     *         }
                     *       ]
                     *     }
                     */
                    "application/json": components["schemas"]["Answers"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    upsert: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Upsert"];
            };
        };
        responses: {
            /** @description Written, or already at that revision. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "source": "tea.md",
                     *       "revision": "7",
                     *       "written": true,
                     *       "chunks": 1,
                     *       "version": 1
                     *     }
                     */
                    "application/json": components["schemas"]["UpsertResult"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    putFile: {
        parameters: {
            query: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
                /**
                 * @description The id. Its extension gives the format.
                 * @example milk.md
                 */
                source: components["schemas"]["SourceID"];
                /** @description The column of a record's id. */
                id_column?: string;
                /** @description The column of a record's title. */
                title_column?: string;
                /** @description The column of a record's text. */
                text_column?: string;
                /** @description With later, the answer comes once the file is found by words. Its vectors follow. */
                embed?: "now" | "later";
                /** @description A JSON object of fields for each of the file's sources, as in an upsert. */
                fields?: string;
                /** @description As in an upsert. */
                chunker?: string;
                /** @description That of a text that is not UTF-8 and declares none, such as windows-1250. */
                encoding?: string;
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                /**
                 * @example # Milk
                 *     Warm it gently.
                 */
                "application/octet-stream": string;
            };
        };
        responses: {
            /** @description As for an upsert. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "source": "milk.md",
                     *       "revision": "7",
                     *       "written": true,
                     *       "chunks": 1,
                     *       "version": 1
                     *     }
                     */
                    "application/json": components["schemas"]["FileResult"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    patch: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Patch"];
            };
        };
        responses: {
            /** @description Whether anything changed, and how many sources were found. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "patched": true,
                     *       "count": 1,
                     *       "version": 7
                     *     }
                     */
                    "application/json": components["schemas"]["PatchResult"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    delete: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Delete"];
            };
        };
        responses: {
            /** @description Whether anything was removed. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "source": "old.md",
                     *       "deleted": true
                     *     }
                     */
                    "application/json": components["schemas"]["DeleteResult"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    batch: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "ops": [
                 *         {
                 *           "upsert": {
                 *             "source": "tea.md",
                 *             "revision": "7",
                 *             "title": "Tea",
                 *             "fields": {
                 *               "lang": "en"
                 *             },
                 *             "sections": [
                 *               {
                 *                 "id": "brewing",
                 *                 "heading": "Brewing",
                 *                 "location": {
                 *                   "line": 12
                 *                 },
                 *                 "chunks": [
                 *                   {
                 *                     "text": "Steep for three minutes."
                 *                   }
                 *                 ]
                 *               }
                 *             ]
                 *           }
                 *         },
                 *         {
                 *           "delete": {
                 *             "source": "old.md"
                 *           }
                 *         }
                 *       ]
                 *     }
                 */
                "application/json": components["schemas"]["Batch"];
            };
        };
        responses: {
            /** @description Every operation's own answer, in order. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "outcome": "committed",
                     *       "version": 1,
                     *       "results": [
                     *         {
                     *           "source": "tea.md",
                     *           "revision": "7",
                     *           "written": true,
                     *           "chunks": 1,
                     *           "version": 1
                     *         },
                     *         {
                     *           "source": "old.md",
                     *           "deleted": true
                     *         }
                     *       ]
                     *     }
                     */
                    "application/json": components["schemas"]["BatchResult"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    known: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "hashes": [
                 *         "a9f74d1ec36ebdeb2da3f6e5868090cd2a2d20b3dcca7b62f60304b1d3d9ef42"
                 *       ]
                 *     }
                 */
                "application/json": {
                    hashes: string[];
                };
            };
        };
        responses: {
            /** @description The hashes that have a vector on a live chunk, sorted and distinct. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "known": [
                     *         "a9f74d1ec36ebdeb2da3f6e5868090cd2a2d20b3dcca7b62f60304b1d3d9ef42"
                     *       ]
                     *     }
                     */
                    "application/json": {
                        known: string[];
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    listSources: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
                /** @description The last page's next. */
                after?: string;
                /** @description The size of a page. */
                limit?: number;
                /** @description Only those cut by another chunker than the scope would use now. */
                stale?: boolean;
                /** @description With stale, the chunker to compare with in place of the scope's. */
                chunker?: string;
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description One page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "sources": [
                     *         {
                     *           "source": "tea.md",
                     *           "revision": "7",
                     *           "at": null,
                     *           "chunks": 1
                     *         }
                     *       ],
                     *       "next": null
                     *     }
                     */
                    "application/json": components["schemas"]["SourcesPage"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    getSource: {
        parameters: {
            query: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
                /** @example tea.md */
                id: components["schemas"]["SourceID"];
                /** @description The id of the only section to give. */
                section?: string;
                /** @description False leaves the vectors out. */
                vectors?: boolean;
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The upsert that reproduces it. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "source": "tea.md",
                     *       "revision": "7",
                     *       "title": "Tea",
                     *       "fields": {
                     *         "lang": "en"
                     *       },
                     *       "sections": [
                     *         {
                     *           "id": "brewing",
                     *           "heading": "Brewing",
                     *           "location": {
                     *             "line": 12
                     *           },
                     *           "chunks": [
                     *             {
                     *               "text": "Steep for three minutes."
                     *             }
                     *           ]
                     *         }
                     *       ],
                     *       "space": null
                     *     }
                     */
                    "application/json": components["schemas"]["Upsert"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    export: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description JSON Lines, each an Upsert. An export that fails midway ends with an Error, and its body is left unfinished. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /** @example {"source":"tea.md","revision":"7","space":null,"origin":{"language":"english","sources":1},"sections":[]} */
                    "application/x-ndjson": unknown;
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    listChanges: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
                /**
                 * @description A version.
                 * @example 0
                 */
                after?: number;
                /** @description The last page's next. */
                cursor?: string;
                /** @description The size of a page. */
                limit?: number;
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description One page, by version and then id. A deleted source leaves no trace. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "sources": [
                     *         {
                     *           "source": "tea.md",
                     *           "revision": "7",
                     *           "at": null,
                     *           "chunks": 1,
                     *           "version": 1
                     *         }
                     *       ],
                     *       "next": null,
                     *       "version": 1
                     *     }
                     */
                    "application/json": components["schemas"]["ChangesPage"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    timeline: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The commits that changed the ref, newest first. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "commits": [
                     *         {
                     *           "version": 1,
                     *           "time": "2026-03-01T09:00:00.25Z",
                     *           "upserts": 1,
                     *           "deletes": 0
                     *         }
                     *       ]
                     *     }
                     */
                    "application/json": {
                        commits: components["schemas"]["Commit"][];
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    listRefs: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description main, then the rest in byte order. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "refs": [
                     *         {
                     *           "name": "main",
                     *           "kind": "branch",
                     *           "version": 7,
                     *           "sources": 120,
                     *           "chunks": 480,
                     *           "space": null,
                     *           "language": "english",
                     *           "behind": false
                     *         }
                     *       ]
                     *     }
                     */
                    "application/json": {
                        refs: components["schemas"]["Ref"][];
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    getRef: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
                /** @example trial */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The ref. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "name": "trial",
                     *       "kind": "branch",
                     *       "version": 7,
                     *       "sources": 120,
                     *       "chunks": 480,
                     *       "space": null,
                     *       "language": "english",
                     *       "behind": false,
                     *       "from": "main"
                     *     }
                     */
                    "application/json": components["schemas"]["Ref"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    createRef: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
                /** @example trial */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                /**
                 * @example {
                 *       "kind": "branch",
                 *       "from": "main"
                 *     }
                 */
                "application/json": {
                    /**
                     * @default branch
                     * @enum {string|null}
                     */
                    kind?: "branch" | "tag" | null;
                    /** @description By default the request's ref. */
                    from?: string | null;
                };
            };
        };
        responses: {
            /** @description The ref. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "name": "trial",
                     *       "kind": "branch",
                     *       "version": 7,
                     *       "sources": 120,
                     *       "chunks": 480,
                     *       "space": null,
                     *       "language": "english",
                     *       "behind": false,
                     *       "from": "main"
                     *     }
                     */
                    "application/json": components["schemas"]["Ref"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    deleteRef: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
                /** @example trial */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Whether there was one. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "name": "trial",
                     *       "deleted": true
                     *     }
                     */
                    "application/json": {
                        name: string;
                        deleted: boolean;
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    promote: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "from": "trial"
                 *     }
                 */
                "application/json": {
                    from: string;
                    /** @description The present version of main, to discard the changes that the ref lacks. */
                    if_version?: number | null;
                };
            };
        };
        responses: {
            /** @description promoted is false if main had that content already. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "promoted": true,
                     *       "version": 9
                     *     }
                     */
                    "application/json": {
                        promoted: boolean;
                        version: number;
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    getSettings: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description What the scope stores, and otherwise what the configuration gives it. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "searchable": {
                     *         "brand": 3
                     *       },
                     *       "synonyms": [
                     *         [
                     *           "tv",
                     *           "flat screen"
                     *         ]
                     *       ],
                     *       "fusion": "rrf",
                     *       "language": "english",
                     *       "weights": {
                     *         "lexical": 1,
                     *         "semantic": 1,
                     *         "title": 4,
                     *         "heading": 3,
                     *         "context": 2,
                     *         "body": 1,
                     *         "section": 0
                     *       }
                     *     }
                     */
                    "application/json": components["schemas"]["ScopeSettings"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    changeSettings: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "synonyms": [
                 *         [
                 *           "tv",
                 *           "flat screen"
                 *         ]
                 *       ],
                 *       "fusion": "rrf"
                 *     }
                 */
                "application/json": components["schemas"]["SettingsChange"];
            };
        };
        responses: {
            /** @description What the scope stores, and otherwise what the configuration gives it. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "searchable": {
                     *         "brand": 3
                     *       },
                     *       "synonyms": [
                     *         [
                     *           "tv",
                     *           "flat screen"
                     *         ]
                     *       ],
                     *       "fusion": "rrf",
                     *       "language": "english",
                     *       "weights": {
                     *         "lexical": 1,
                     *         "semantic": 1,
                     *         "title": 4,
                     *         "heading": 3,
                     *         "context": 2,
                     *         "body": 1,
                     *         "section": 0
                     *       }
                     *     }
                     */
                    "application/json": components["schemas"]["ScopeSettings"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    getReindex: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The latest reindex. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "state": "running",
                     *       "ref": "reindex",
                     *       "language": "french",
                     *       "promote": false,
                     *       "sources": 120,
                     *       "sources_done": 30,
                     *       "chunks": 480,
                     *       "chunks_done": 115
                     *     }
                     */
                    "application/json": components["schemas"]["ReindexStatus"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    startReindex: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                /**
                 * @example {
                 *       "language": "french",
                 *       "promote": false
                 *     }
                 */
                "application/json": {
                    embedder?: string | null;
                    language?: string | null;
                    /**
                     * @description Switch main once it is done. If false, the result stays on its branch.
                     * @default true
                     */
                    promote?: boolean | null;
                };
            };
        };
        responses: {
            /** @description The latest reindex. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "state": "running",
                     *       "ref": "reindex",
                     *       "language": "french",
                     *       "promote": false,
                     *       "sources": 120,
                     *       "sources_done": 30,
                     *       "chunks": 480,
                     *       "chunks_done": 115
                     *     }
                     */
                    "application/json": components["schemas"]["ReindexStatus"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    cancelReindex: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Whether there was one. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "cancelled": true
                     *     }
                     */
                    "application/json": {
                        cancelled: boolean;
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    compact: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The scope's status. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "exists": true,
                     *       "sources": 120,
                     *       "chunks": 480,
                     *       "bytes": 210944,
                     *       "space": null,
                     *       "semantic": "off",
                     *       "version": 7,
                     *       "segments": 1,
                     *       "embedder": null,
                     *       "erasure": {
                     *         "pending": false,
                     *         "due_at": null,
                     *         "held_by": []
                     *       }
                     *     }
                     */
                    "application/json": components["schemas"]["Status"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    check: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                /**
                 * @example {
                 *       "find": "steep"
                 *     }
                 */
                "application/json": {
                    find?: string | null;
                };
            };
        };
        responses: {
            /** @description The report. Damage is part of it, and not an error. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "ok": true,
                     *       "objects": 2,
                     *       "bytes": 210944,
                     *       "damage": [],
                     *       "orphans": [],
                     *       "found": []
                     *     }
                     */
                    "application/json": components["schemas"]["CheckReport"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    repair: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "confirm": true
                 *     }
                 */
                "application/json": {
                    /** @description Without it nothing is changed, and the answer says what would be lost. */
                    confirm?: boolean | null;
                };
            };
        };
        responses: {
            /** @description What was dropped and lost, or without `confirm` what would be. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "dropped_segments": 1,
                     *       "lost_sources": 2,
                     *       "sources": [
                     *         "notes/coffee.md",
                     *         "notes/tea.md"
                     *       ]
                     *     }
                     */
                    "application/json": {
                        /** @description The damaged segments. Their readable sources move to new ones. */
                        dropped_segments: number;
                        /** @description How many sources any ref loses. */
                        lost_sources: number;
                        /** @description The first 10,000 of their ids that can still be read, in order. */
                        sources: string[];
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    backup: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "to": "/var/backups/searchd"
                 *     }
                 */
                "application/json": {
                    /** @description A storage URL, or an absolute path on the server's machine. */
                    to: string;
                    /** @description Also compare what the destination has already. */
                    verify?: boolean | null;
                    /** @description How to reach an s3:// destination, in place of the server's settings. */
                    bucket?: {
                        endpoint?: string | null;
                        region?: string | null;
                        access_key_id?: string | null;
                        secret_access_key?: string | null;
                        allow_http?: boolean | null;
                        session_token?: string | null;
                        virtual_hosted_style_request?: boolean | null;
                        server_side_encryption?: string | null;
                        sse_kms_key_id?: string | null;
                        sse_bucket_key_enabled?: boolean | null;
                        sse_customer_key_base64?: string | null;
                    } | null;
                };
            };
        };
        responses: {
            /** @description The copy is whole. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "scope": "notes",
                     *       "state": "live",
                     *       "version": 7,
                     *       "objects": 2,
                     *       "bytes": 210944,
                     *       "sent": 2,
                     *       "sent_bytes": 210944,
                     *       "pruned": 0
                     *     }
                     */
                    "application/json": components["schemas"]["ScopeCopy"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    backupScopes: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "to": "/var/backups/searchd",
                 *       "scopes": [
                 *         "notes"
                 *       ]
                 *     }
                 */
                "application/json": {
                    /** @description A storage URL, or an absolute path on the server's machine. */
                    to: string;
                    /** @description By default all. */
                    scopes?: components["schemas"]["ScopeName"][] | null;
                    /** @description Also compare what the destination has already. */
                    verify?: boolean | null;
                    /** @description How to reach an s3:// destination, in place of the server's settings. */
                    bucket?: {
                        endpoint?: string | null;
                        region?: string | null;
                        access_key_id?: string | null;
                        secret_access_key?: string | null;
                        allow_http?: boolean | null;
                        session_token?: string | null;
                        virtual_hosted_style_request?: boolean | null;
                        server_side_encryption?: string | null;
                        sse_kms_key_id?: string | null;
                        sse_bucket_key_enabled?: boolean | null;
                        sse_customer_key_base64?: string | null;
                    } | null;
                };
            };
        };
        responses: {
            /** @description The scopes that were copied, and those that failed. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "scopes": [
                     *         {
                     *           "scope": "notes",
                     *           "state": "live",
                     *           "version": 7,
                     *           "objects": 2,
                     *           "bytes": 210944,
                     *           "sent": 2,
                     *           "sent_bytes": 210944,
                     *           "pruned": 0
                     *         }
                     *       ],
                     *       "failed": []
                     *     }
                     */
                    "application/json": {
                        scopes: components["schemas"]["ScopeCopy"][];
                        failed: {
                            scope: string;
                            error: string;
                            message: string;
                        }[];
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    listScopes: {
        parameters: {
            query?: {
                /** @description The last page's next. */
                after?: string;
                /** @description The size of a page. */
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description One page. Dropped and ended scopes are left out. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "scopes": [
                     *         "notes",
                     *         "work"
                     *       ],
                     *       "next": null
                     *     }
                     */
                    "application/json": {
                        scopes: string[];
                        next: string | null;
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    status: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example notes */
                scope: components["parameters"]["scope"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The scope's status. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "exists": true,
                     *       "sources": 120,
                     *       "chunks": 480,
                     *       "bytes": 210944,
                     *       "space": null,
                     *       "semantic": "off",
                     *       "version": 7,
                     *       "segments": 1,
                     *       "embedder": null,
                     *       "erasure": {
                     *         "pending": false,
                     *         "due_at": null,
                     *         "held_by": []
                     *       }
                     *     }
                     */
                    "application/json": components["schemas"]["Status"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    drop: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example scratch */
                scope: components["schemas"]["ScopeName"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Whether it had any. The next write starts afresh. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "dropped": true
                     *     }
                     */
                    "application/json": {
                        dropped: boolean;
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    end: {
        parameters: {
            query?: {
                /**
                 * @description The branch or tag to work on.
                 * @example main
                 */
                ref?: components["parameters"]["ref"];
            };
            header?: never;
            path: {
                /** @example scratch */
                scope: components["schemas"]["ScopeName"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description It has ended. This cannot be undone. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "ended": true,
                     *       "dropped": true
                     *     }
                     */
                    "application/json": {
                        ended: boolean;
                        dropped: boolean;
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    mintToken: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "scopes": [
                 *         "notes"
                 *       ],
                 *       "filter": {
                 *         "lang": "en"
                 *       },
                 *       "expires_in": 600
                 *     }
                 */
                "application/json": {
                    /** @description The names or patterns that it may search. */
                    scopes: string[];
                    /** @description It sees only what passes. */
                    filter?: components["schemas"]["Filter"] & Record<string, unknown>;
                    /** @description Seconds. */
                    expires_in?: number | null;
                };
            };
        };
        responses: {
            /** @description A JSON Web Token. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "token": "HEADER.CLAIMS.SIGNATURE",
                     *       "expires_at": "2026-03-01T09:10:00Z"
                     *     }
                     */
                    "application/json": {
                        token: string;
                        /** Format: date-time */
                        expires_at: string;
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    listPlugins: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description What is loaded, and since when. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "plugins": [
                     *         {
                     *           "name": "transcript",
                     *           "kind": "chunker",
                     *           "module": "transcript.wasm",
                     *           "abi": 1,
                     *           "pinned": false,
                     *           "trusted": false,
                     *           "allow_hosts": [],
                     *           "secrets": [],
                     *           "sha256": "a9f74d1ec36ebdeb2da3f6e5868090cd2a2d20b3dcca7b62f60304b1d3d9ef42"
                     *         }
                     *       ],
                     *       "loaded_at": "2026-03-01T09:00:00Z"
                     *     }
                     */
                    "application/json": {
                        plugins: components["schemas"]["Plugin"][];
                        /** Format: date-time */
                        loaded_at: string;
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    cut: {
        parameters: {
            query: {
                /**
                 * @description The file's name. Its extension gives the format.
                 * @example milk.md
                 */
                source: string;
                chunker?: string;
                /** @description The model that counts the tokens, which are otherwise estimated. */
                embedder?: string;
                /** @description The room for a chunk. By default the model's window, or 512. */
                max_tokens?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                /**
                 * @example # Milk
                 *     Warm it gently.
                 */
                "application/octet-stream": string;
            };
        };
        responses: {
            /** @description One document, or one for each of the first 100 records. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "max_tokens": 512,
                     *       "documents": [
                     *         {
                     *           "source": "milk.md",
                     *           "media_type": "text/markdown",
                     *           "title": "Milk",
                     *           "sections": [
                     *             {
                     *               "id": "milk",
                     *               "chunks": [
                     *                 {
                     *                   "text": "Warm it gently."
                     *                 }
                     *               ],
                     *               "tokens": [
                     *                 4
                     *               ]
                     *             }
                     *           ]
                     *         }
                     *       ],
                     *       "more": false
                     *     }
                     */
                    "application/json": components["schemas"]["CutResult"];
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    reload: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The plugins that changed, and the settings that wait for a restart. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "changed": [
                     *         "transcript"
                     *       ],
                     *       "needs_restart": []
                     *     }
                     */
                    "application/json": {
                        changed: string[];
                        needs_restart: string[];
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    cluster: {
        parameters: {
            query?: {
                /**
                 * @description Up to 100 names, with commas between them.
                 * @example notes
                 */
                scopes?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description What the node that answers knows. Outside a cluster both lists are empty. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "nodes": [
                     *         {
                     *           "name": "a",
                     *           "url": "http://10.0.0.7:8080",
                     *           "self": true,
                     *           "state": "up",
                     *           "differs": []
                     *         }
                     *       ],
                     *       "scopes": [
                     *         {
                     *           "scope": "notes",
                     *           "owner": "a",
                     *           "replicas": []
                     *         }
                     *       ]
                     *     }
                     */
                    "application/json": {
                        nodes: {
                            name: string;
                            url: string;
                            self: boolean;
                            /** @enum {string} */
                            state: "up" | "aside" | "unreachable";
                            /** @description The settings in which it is unlike the node that answers. */
                            differs: string[];
                        }[];
                        scopes: {
                            scope: string;
                            owner: string;
                            replicas: string[];
                        }[];
                        /**
                         * Format: date-time
                         * @description When etcd last gave the membership.
                         */
                        as_of?: string;
                        /** @description Why this node is not registered. */
                        trouble?: string;
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    searchStep: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "query": {
                 *         "scopes": [
                 *           "notes"
                 *         ],
                 *         "q": "tea"
                 *       },
                 *       "step": "e30="
                 *     }
                 */
                "application/json": {
                    query: Record<string, unknown>;
                    step: string;
                };
            };
        };
        responses: {
            /** @description A reply that only the node that asked can read. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "reply": "e30="
                     *     }
                     */
                    "application/json": {
                        reply: string;
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    nodeState: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The node's own state. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "storage": true,
                     *       "aside": false,
                     *       "uses": [
                     *         "a",
                     *         "b",
                     *         "c"
                     *       ]
                     *     }
                     */
                    "application/json": {
                        /** @description Its last question to the storage was answered. */
                        storage: boolean;
                        /** @description It wants no requests, since it is cut off from storage that others reach. */
                        aside: boolean;
                        /** @description The nodes to which it may send requests, or has some in flight. */
                        uses: string[];
                    };
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    health: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description busy is true until the scan at start-up, erasures and drops have finished. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "ok": true,
                     *       "busy": false
                     *     }
                     */
                    "application/json": {
                        ok: boolean;
                        busy: boolean;
                    };
                };
            };
            400: components["responses"]["Invalid"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
        };
    };
    metrics: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Prometheus's text format. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /** @example searchd_open_scopes 2 */
                    "text/plain": string;
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    profile: {
        parameters: {
            query?: {
                /** @description How long to sample the CPU. The default is 30. */
                seconds?: number;
            };
            header?: never;
            path: {
                /**
                 * @description heap, allocs, goroutine, threadcreate, or profile for the CPU.
                 * @example heap
                 */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A file for go tool pprof. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /** @example a gzipped protocol buffer */
                    "application/octet-stream": unknown;
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    describe: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description An OpenAPI document. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "openapi": "3.1.0",
                     *       "info": {
                     *         "title": "searchd",
                     *         "version": "1"
                     *       },
                     *       "paths": {}
                     *     }
                     */
                    "application/json": Record<string, unknown>;
                };
            };
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    mcpStream: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            400: components["responses"]["Invalid"];
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            404: components["responses"]["NotFound"];
            /** @description Always, which is how the protocol says so. */
            405: {
                headers: {
                    Allow: string;
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "error": "invalid",
                     *       "message": "/mcp has no stream of events"
                     *     }
                     */
                    "application/json": components["schemas"]["Error"];
                };
            };
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    mcp: {
        parameters: {
            query?: never;
            header: {
                Accept: "application/json, text/event-stream";
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example {
                 *       "jsonrpc": "2.0",
                 *       "id": 1,
                 *       "method": "tools/call",
                 *       "params": {
                 *         "name": "list_scopes",
                 *         "arguments": {}
                 *       }
                 *     }
                 */
                "application/json": Record<string, unknown> | unknown[];
            };
        };
        responses: {
            /** @description The result or the error of a call. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "jsonrpc": "2.0",
                     *       "id": 1,
                     *       "result": {
                     *         "content": [
                     *           {
                     *             "type": "text",
                     *             "text": "{\"scopes\":[\"notes\"]}"
                     *           }
                     *         ],
                     *         "structuredContent": {
                     *           "scopes": [
                     *             "notes"
                     *           ]
                     *         }
                     *       }
                     *     }
                     */
                    "application/json": Record<string, unknown> | unknown[];
                };
            };
            /** @description The message was a notification. */
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description `invalid`, or an error of JSON-RPC. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "error": "invalid",
                     *       "message": "not a message of the Model Context Protocol"
                     *     }
                     */
                    "application/json": Record<string, unknown>;
                };
            };
            401: components["responses"]["Unauthorized"];
            403: components["responses"]["Forbidden"];
            /** @description `invalid`, or an error of JSON-RPC. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /**
                     * @example {
                     *       "error": "invalid",
                     *       "message": "not a message of the Model Context Protocol"
                     *     }
                     */
                    "application/json": Record<string, unknown>;
                };
            };
            409: components["responses"]["Conflict"];
            410: components["responses"]["Ended"];
            413: components["responses"]["TooLarge"];
            422: components["responses"]["PluginFailed"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
            503: components["responses"]["Unavailable"];
            507: components["responses"]["Full"];
        };
    };
    toPage: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description To /ui/. */
            302: {
                headers: {
                    Location: string;
                    [name: string]: unknown;
                };
                content: {
                    /** @example {} */
                    "application/json": Record<string, unknown>;
                };
            };
            400: components["responses"]["Invalid"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
        };
    };
    page: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The page, which asks for a token. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /** @example <!doctype html> */
                    "text/html": string;
                };
            };
            400: components["responses"]["Invalid"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
        };
    };
    pageFile: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @example style.css */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The file. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    /** @example <!doctype html> */
                    "text/html": string;
                    /** @example body { margin: 0 } */
                    "text/css": string;
                    /** @example export {}; */
                    "text/javascript": string;
                    /** @example <svg/> */
                    "image/svg+xml": string;
                };
            };
            400: components["responses"]["Invalid"];
            404: components["responses"]["NotFound"];
            429: components["responses"]["Busy"];
            500: components["responses"]["Fault"];
        };
    };
}
