#include "support/encode.h"

SUITE(diff);

static void write_sides(void) {
    output_of("printf 'main 100\\nmain;parse 1000\\nmain;old 50\\n' >a; printf 'main "
              "100\\nmain;parse 1200\\nmain;new 7\\n' >b");
}

Test(diff, the_greatest_change_comes_first) {
    write_sides();
    EXPECT_TEXT(output_of("trieconv diff a b"),
                "change  total A  total B   self A   self B  count A  count B  function\n"
                "+20.0%  1.00 us  1.20 us  1.00 us  1.20 us        -        -  parse\n"
                "+13.7%  1.15 us  1.31 us   100 ns   100 ns        -        -  main\n"
                "  gone    50 ns        -    50 ns        -        -        -  old\n"
                "   new        -     7 ns        -     7 ns        -        -  new\n");
    EXPECT_TEXT(output_of("trieconv diff a b -f json --by self --top 2 | jq -c '.functions[] | "
                          "[.name, .before.self_ns, .after]'"),
                "[\"parse\",1000,{\"count\":null,\"total_ns\":1200,\"self_ns\":1200}]\n[\"old\",50,"
                "null]\n");
}

Test(diff, folded_stacks_have_both_weights) {
    write_sides();
    EXPECT_TEXT(output_of("trieconv diff a b -f folded | sort"),
                "main 100 100\nmain;new 0 7\nmain;old 50 0\nmain;parse 1000 1200\n");
}

Test(diff, a_regression_past_the_threshold_fails_but_is_still_written) {
    write_sides();
    EXPECT_FAILURE(shell("trieconv diff a b --threshold 15%% --ignore-below 10ns -o out"), 1,
                   "1 function grew by more than 15%; most, from 1.00 us to 1.20 us: parse");
    EXPECT_PART(output_of("cat out"), "+20.0%");
    EXPECT_FAILURE(shell("trieconv diff a b --threshold 20"), 1, "from 0 ns to 7 ns: new");
    EXPECT_PART(output_of("trieconv diff a b --threshold 20 --ignore-below 10ns"), "parse");
    EXPECT_FAILURE(shell("trieconv diff %s %s --by count --threshold 0", basic("+1@0 -1@9"),
                         basic("+1@0 -1@1 +1@1 -1@2")),
                   1, "from 1 to 2");
}

Test(diff, two_builds_compare_by_name) {
    const char *sides = "-m1 fixtures/clang14/calc -m2 fixtures/clang22/calc "
                        "fixtures/clang14/serve.fdr fixtures/clang22/serve.basic";
    EXPECT_TEXT(output_of("trieconv diff -f json %s | jq -c '[.functions[] | .before.count == "
                          ".after.count] | unique'",
                          sides),
                "[true]\n");
}

Test(diff, ticks_do_not_compare_with_nanoseconds) {
    EXPECT_FAILURE(shell("trieconv diff fixtures/clang22/serve.profile fixtures/clang22/serve.fdr"),
                   1, "--frequency");
}

Test(diff, the_verdict_counts_growth_at_the_limit_and_names_the_greatest) {
    output_of("printf 'f 10\\ng 10\\nh 10\\n' >a; printf 'f 20\\ng 50\\nh 30\\n' >b");
    EXPECT_FAILURE(shell("trieconv diff a b --threshold 1 --ignore-below 10ns"), 1,
                   "3 functions grew by more than 1%; most, from 10 ns to 50 ns: g");
}

Test(diff, growth_from_nothing_has_no_percentage) {
    const char *sides = text("%s %s", basic("+1@0 -1@0"), basic("+1@0 -1@5"));
    EXPECT_PART(output_of("trieconv diff %s", sides), "\n     -     0 ns     5 ns");
    EXPECT_PART(output_of("trieconv graph-diff -e sum %s", sides), "#1\" label=\"\"");
}

Test(diff, a_graph_shows_what_is_gone_in_red_and_what_is_new_in_green) {
    write_sides();
    const char *graph = output_of("trieconv graph-diff a b");
    EXPECT_PART(graph, "[label=\"old\" color=\"#FF0000\"]");
    EXPECT_PART(graph, "[label=\"new\" color=\"#00FF00\"]");
}
