#!/usr/bin/env bats
# Leaks that lie inside a library, in real dumps. The user edits the calls, and not the library.
# shellcheck disable=SC2016 # Java's dollars
load common
load doctor
load ../support/heaps/common

export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 PATH=${DOTNET_ROOT:+$DOTNET_ROOT:}$PATH

@test "Java: the holder is the program's name for the library's object, or else the library's field" {
    java -XX:TieredStopAtLevel=1 -cp "$(printf '%s:' /usr/share/java/{netty-{buffer,common,transport},jctools-core}.jar)" \
        "$REPO/tests/support/doctor/Frameworks.java"
    list_places {1,2}.hprof
    sed -E 's/[$][$]Lambda.*//' places.txt | diff - <(cat <<'END'
backpressure: Frameworks.unflushed
chain: Frameworks.labelled
listener: Frameworks.watched
listener: java.util.logging.Logger$ConfigurationData.handlers
timer: the HashedWheelTimer that is to run Frameworks
END
    )
    run -0 gcscope doctor {1,2}.hprof
    [[ $output == *Lambda* && $output != *'no symbols'* ]]
    said_of labelled 'EmbeddedChannel.attributes [(]inside Frameworks.labelled[)]'
}

@test "Java: one MBean or shutdown hook on the way is not the cause, and a soft cache is no leak" {
    java -XX:TieredStopAtLevel=1 -XX:SoftRefLRUPolicyMSPerMB=1000000 -cp /usr/share/java/commons-pool2.jar \
        "$REPO/tests/support/doctor/Passers.java"
    list_places {1,2}.hprof
    diff - places.txt <<'END'
list: Passers$Server.jobs
list: Passers$Store.jobs
statements: Passers.open
unreturned: Passers.pool
END
}

@test "Node: a package's fields are not the program's, and the fix is not to edit them" {
    node "$REPO/tests/support/doctor/frameworks.js"
    list_places {1,2}.heapsnapshot
    diff - places.txt <<'END'
list: the variable sales
set: Archive.rows
END
    said_of sales '^The array in Ledger.rows [(]inside the variable sales[)]'
    jq -e '.rows | all(.weight == "Job.payload" and (.fix | startswith("A library keeps them")))' leaks.json
}

@test ".NET: a list that is entered at its far end is counted whole, and a token has its own name" {
    at_each_wait Frameworks {1,2}.core
    list_places {1,2}.core
    diff - places.txt <<'END'
instruments: static Frameworks.meter
list: the local retries in Frameworks.Sync()
queue: static Frameworks.lines
token-registration: Host.Stopping
END
    jq -e '.rows | map([.item_count, .gained_items]) | unique == [[800, 600]]' leaks.json
    # The core has millions of references in garbage.
    diagnose 2.core
    is connectivity clear '.*'
}
