#!/usr/bin/env bats
# Snapshots and blame name the fields of tagged values, interior pointers and trace callbacks.
load common
load ../support/heaps/common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    GCS_GEN0_SIZE=1M gcscope record -o forms.gcs -- "$BUILD/tests/support/heaps/forms"
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "a path names the field that holds each form, and nothing above a root's top is kept" {
    for pair in 'in_box boxed[1]' 'in_union variant' 'pointed_into interior' 'in_bag bag' \
        'in_root frames.receiver[]'; do
        gcscope why forms.gcsnap "${pair% *}" | tail -1 | grep -F " ${pair#* } "
    done
    gcscope types forms.gcsnap >listing
    run -1 grep above_top listing
}

@test "a value is shown as its object, or else as its word" {
    ask '.rows[] | "\(.name) \(.type)"' inspect forms.gcsnap holder | diff - <(
        printf '%s\n' 'boxed[0] tagged word' 'boxed[1] in_box' 'variant in_union' \
            'number tagged word' 'interior pointed_into'
    )
    gives 4096 '.rows[] | select(.name == "number").value' inspect forms.gcsnap holder
}

@test "the cards are blamed on the array of unions" {
    gives 'variant[]' '.rows[0].name' sql forms.gcs \
        'SELECT t.name FROM card_blame b JOIN timeline_types t ON t.id = b.type GROUP BY 1 ORDER BY sum(slots) DESC'
}
