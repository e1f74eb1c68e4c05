#!/bin/bash
# All that the packs do. It lies beside the ledger, and nothing in it guards against running twice.
# Usage: work.sh VERB CLUSTER HOST [ARGUMENT...]
set -eu
verb=$1 cluster=$2 host=$3
shift 3
outside=${0%/*}
pid_file=$outside/$cluster-$host.pid

# note KIND [KEY VALUE]...
note() {
	local line="{\"kind\":\"$1\",\"scope\":\"$cluster\",\"host\":\"$host\",\"pid\":$$"
	shift
	while (($#)); do
		line+=",\"$1\":\"$2\""
		shift 2
	done
	echo "$line}" >>"$outside/ledger"
}

runs() {
	local pid
	[[ -s $pid_file ]] && read -r pid <"$pid_file" && [[ -e /proc/$pid/cwd ]]
}

# await runs or ends
await() {
	for _ in {1..1200}; do
		if runs; then [[ $1 == runs ]] && return; else [[ $1 == ends ]] && return; fi
		sleep 0.05
	done
	return 1
}

case $verb in
serve) # GREETING_FILE TUNE_FILE EDITION
	greeting=$(<"$1") tune=$(<"$2")
	sleep infinity &
	trap 'note stopped; sleep 0.1; rm -f "$pid_file"; kill $!; exit' TERM
	note started greeting "$greeting" tune "$tune" edition "$3"
	echo $$ >"$pid_file"
	wait
	;;
await) await "$1" ;;
reload) # TUNE_FILE
	note reloaded tune "$(<"$1")"
	sleep 0.2
	;;
format) # DIRECTORY
	sleep 0.2
	echo 1 >"$1/VERSION" || {
		rm -f "$1/VERSION"
		exit 1
	}
	note formatted
	sleep 0.2
	;;
install) note installed ;;
mark) # TOKEN
	sleep 0.2
	note marked token "${1:-$HOWDAH_ARG_TOKEN}"
	sleep 0.2
	;;
hook) # RELEASE
	note hooking operation "$AMBARI_MPACK_OPERATION_ID"
	sleep 0.2
	note hooked operation "$AMBARI_MPACK_OPERATION_ID" token "$1 $AMBARI_MPACK_HOOK_PHASE"
	sleep 0.2
	;;
esac
