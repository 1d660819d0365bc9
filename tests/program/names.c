#include "program/names/demangle.h"
#include "support/encode.h"

SUITE(names);

static const char *name(const char *symbol, enum tc_names style) {
    struct tc_output *buffer = new_buffer();
    tc_demangle(symbol, style, buffer);
    return text_of(buffer);
}

Test(names, symbols_demangle_in_full_and_short) {
    static const char *const cases[][3] = {
        {"main", "main", "main"},
        {"_Znonsense", "_Znonsense", "_Znonsense"},
        {"_ZN2ns1fIiEEvT_", "void ns::f<int>(int)", "ns::f"},
        {"_ZN12_GLOBAL__N_11gB5cxx11Ev", "(anonymous namespace)::g[abi:cxx11]()",
         "(anonymous namespace)::g"},
        {"f", "f", "f"},
        {"_ZZNK1A1fEiENKUlcE_clEc", "A::f(int) const::'lambda'(char)::operator()(char) const",
         "A::f::'lambda'::operator()"},
        {"_ZZ1fvENK3$_0clIiEEDaT_", "auto f()::$_0::operator()<int>(int) const",
         "f::$_0::operator()"},
        {"_Z3getITnDaLi0EEiv", "int get<0>()", "get"},
        {"_Z1fIiEvT_Q1CIiE", "void f<int>(int) requires C<int>", "f"},
        {"_ZZ1fIiEvvQ1CIiEENKUlvE_clEv",
         "void f<int>() requires C<int>::'lambda'()::operator()() const",
         "f::'lambda'::operator()"},
        {"_Z1fIiEPFvcET_", "void (*f<int>(int))(char)", "f"},
        {"_Z1fILi1EE1AIXltT_Li3EEEv", "A<1 < 3> f<1>()", "f"},
        {"_Z1gIiERZ1fIcEvvEUlvE_v", "void f<char>()::'lambda'()& g<int>()", "g"},
        {"_ZNK1AcvPiEv", "A::operator int*() const", "A::operator int*"},
        {"_ZltIiEb1BIT_ES2_", "bool operator<<int>(B<int>, B<int>)", "operator<"},
        {"_ZlsIiEb1BIT_ES2_", "bool operator<<<int>(B<int>, B<int>)", "operator<<"},
        {"_ZN1BIiErsIcEEvT_", "void B<int>::operator>><char>(char)", "B::operator>>"},
        {"_ZN1BIiEpLIcEEvT_", "void B<int>::operator+=<char>(char)", "B::operator+="},
        {"_ZN1BIiEptEv", "B<int>::operator->()", "B::operator->"},
        {"_ZN1BIiED2Ev", "B<int>::~B()", "B::~B"},
        {"_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
         "core::ptr::drop_in_place<u8>", "core::ptr::drop_in_place"},
        {"_ZN1AIXgtLi2ELi1EEE1fEv", "A<(2 > 1)>::f()", "A::f"},
        {"_ZN4core3num20_$LT$impl$u20$u8$GT$3pow17h0123456789abcdefE", "core::num::<impl u8>::pow",
         "core::num::<impl u8>::pow"},
        {"_RINvCs1234_4demo5parsehEB2_", "demo::parse::<u8>", "demo::parse"},
        {"_ZN33_$LT$V$LT$T$GT$$u20$as$u20$Go$GT$2go17h0123456789abcdefE", "<V<T> as Go>::go",
         "<V as Go>::go"},
    };
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        EXPECT_TEXT(name(cases[i][0], TC_NAMES_MANGLED), cases[i][0]);
        EXPECT_TEXT(name(cases[i][0], TC_NAMES_FULL), cases[i][1]);
        EXPECT_TEXT(name(cases[i][0], TC_NAMES_SHORT), cases[i][2]);
    }
}

Test(names, a_copy_is_named_as_its_original_but_a_piece_is_not) {
    static const char *const cases[][2] = {
        {"helper.llvm.123", "helper"},
        {"_ZL6helperv.llvm.123", "helper()"},
        {"_ZL6helperv.__uniq.45.specialized.1", "helper()"},
        {"_ZL6helperv.12", "helper()"},
        {"helper.lto_priv.0.constprop.1.isra.0", "helper"},
        {"helper.llvm.123.cold.1", "helper.cold.1"},
        {"_Z1fv.omp_outlined.2", "f() (.omp_outlined.2)"},
        {"_RNvCs1234_4demo5parse.llvm.123", "demo::parse"},
        {"org.llvm.2nd", "org.llvm.2nd"},
        {"python3.11", "python3.11"},
    };
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        EXPECT_TEXT(name(cases[i][0], TC_NAMES_MANGLED), cases[i][0]);
        EXPECT_TEXT(name(cases[i][0], TC_NAMES_FULL), cases[i][1]);
    }
}

Test(names, a_long_symbol_demangles) {
    EXPECT_TEXT(name(text("_Z1f%s", repeated("4name", 500)), TC_NAMES_FULL),
                text("f(%sname)", repeated("name, ", 499)));
}

Test(names, a_symbol_that_would_explode_stays_mangled) {
    const char *symbol = "_Z1f1AIiiE";
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit != '\0'; digit++)
        symbol = text("%sS_IS%c_S%c_E", symbol, *digit, *digit);
    EXPECT_TEXT(name(symbol, TC_NAMES_FULL), symbol);
}

Test(names, ids_that_the_map_lacks_get_a_label_and_advice) {
    const struct outcome outcome = shell("trieconv stack -m fixtures/clang22/calc %s",
                                         basic("+900@0 -900@1 +33554433@1 -33554433@3"));
    EXPECT_TEXT(outcome.out, "thread_1;#1@object2 2\nthread_1;#900 1\n");
    EXPECT_PART(outcome.err, "calc does not fit the log");
    EXPECT_PART(outcome.err, "-m 2=FILE");
}

Test(names, nameless_logs_get_advice_unless_they_show_that_they_are_of_one_program) {
    const char *first = basic("7/7: +1@0 -1@2");
    const char *second = basic("8/8: +1@0 -1@3");
    output_of("cp %s xray-log.a.Ab12Cd; cp %s xray-log.a.Ef34Gh; cp %s xray-log.ab.Ef34Gh; "
              "trieconv convert -f packed %s -o packed",
              first, second, second, second);
    const char *const doubtful[] = {text("%s %s", first, second), text("%s packed", first),
                                    "xray-log.a.Ab12Cd xray-log.ab.Ef34Gh"};
    for (size_t i = 0; i < TC_COUNT(doubtful); i++) {
        const struct outcome outcome = shell("trieconv stack --merge-threads %s", doubtful[i]);
        EXPECT_TEXT(outcome.out, "#1 5\n");
        EXPECT_PART(outcome.err, "only if the logs are of one program; -m FILE");
    }
    const char *const sound[] = {text("%s %s", first, basic("7/9: +1@0 -1@3")),
                                 text("%s %s -m fixtures/clang22/calc", first, second),
                                 "xray-log.a.Ab12Cd xray-log.a.Ef34Gh"};
    for (size_t i = 0; i < TC_COUNT(sound); i++)
        EXPECT_TEXT(shell("trieconv stack %s", sound[i]).err, "");
}

Test(names, an_exit_that_the_binary_cannot_log_is_a_misfit) {
    EXPECT_PART(output_of("trieconv info -m fixtures/clang22/calc %s", basic("+2@0 ~2@1")),
                "does not fit the log");
}

Test(names, a_stripped_binary_is_pointed_out) {
    EXPECT_FAILURE(shell("strip -o bare fixtures/clang22/calc && trieconv stack -m bare "
                         "fixtures/clang22/exit.basic"),
                   0, "is it stripped?");
}

Test(names, what_holds_no_map_is_named) {
    const char *log = basic("");
    EXPECT_FAILURE(shell("trieconv stack -m /bin/sh %s", log), 1,
                   "/bin/sh: no xray_instr_map section");
    EXPECT_FAILURE(shell("trieconv stack -m absent %s", log), 1, "absent: cannot open");
    EXPECT_FAILURE(shell("head -c 9000 fixtures/clang22/calc >cut; trieconv stack -m cut %s", log),
                   1, "cut short");
}
