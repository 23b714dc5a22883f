#!/bin/sh
# Starts one of three nats-server processes. docs/operations.md lists the variables.
#
# nats-server reads a variable as a piece of its configuration, so that 123456 is a
# number and a ; ends the value. This quotes them, and builds the routes.
set -eu

quote() { printf '"%s"' "$(printf %s "$1" | sed 's/[\\"]/\\&/g')"; }

secret=$(printf %s "$WICK_ROUTE_PASSWORD" | od -An -v -tx1 | tr -d '\n' | tr ' ' %)
routes=$(printf %s "$WICK_PEERS" | tr -d ' ' | sed "s|[^,][^,]*|\"nats://route:$secret@&\"|g")

WICK_ROUTES="[$routes]" \
	WICK_SERVER_NAME=$(quote "$WICK_SERVER_NAME") \
	WICK_STORE_DIR=$(quote "$WICK_STORE_DIR") \
	WICK_PASSWORD=$(quote "$WICK_PASSWORD") \
	WICK_ROUTE_PASSWORD=$(quote "$WICK_ROUTE_PASSWORD") \
	exec nats-server -c "$(dirname "$0")/nats-cluster.conf" "$@"
