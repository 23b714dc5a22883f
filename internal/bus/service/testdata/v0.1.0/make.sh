#!/bin/bash
# Makes the data folders here with the binaries of release 0.1.0: make.sh BIN_DIR.
# Each holds the same history, and they differ in how the learner was stopped.
set -eu
PATH=$1:$PATH here=$(cd "$(dirname "$0")" && pwd) work=$(mktemp -d)
export NATS_URL=127.0.0.1:14871
cd "$work"

# Even points lie about (1,1) and are cats; odd ones about (9,1), dogs. One pair in ten has labels.
points() {
	awk -v from="$1" 'BEGIN {
		srand(from); print "id,a,b,label"
		for (i = from; i < from+400; i++) printf "p%d,%.2f,%.2f,%s\n", i, 0.5+8*(i%2)+rand(), 0.5+rand(), (i%20 > 1 ? "" : i%2 ? "dog" : "cat")
	}' >"$1.csv"
	ingest "$1.csv"
}
start() {
	learner --data "$1" --listen $NATS_URL --http off --window 1000 --max-nodes 32 --input-mb 16 --output-mb 16 --no-rebuild &
	pid=$!
	until learner status >/dev/null 2>&1; do sleep 0.1; done
}
stop() {
	kill "-$1" $pid
	wait $pid || true
}
history() { # NAME, the signal halfway or none, the signal at the end
	start "$1"
	points 0
	learner label early1 cat --source ana
	learner rebuild
	[ "$2" = none ] || { stop "$2" && start "$1"; }
	points 400
	learner label early2 dog --source ana
	learner label p402 cat --source ana
	learner rebuild
	learner rebuild
	learner rollback 2
	points 800
	stop "$3"
	tar -C "$1" --owner=0 --group=0 -czf "$here/$1.tar.gz" jetstream
}
history stopped TERM TERM
history killed none KILL
history killed-after-checkpoint TERM KILL
rm -r "$work"
