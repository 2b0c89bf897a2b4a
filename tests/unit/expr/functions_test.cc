#include <utility>

#include "fixture.h"

namespace hopgraph {
namespace {

class FunctionTest : public QueryTest {
 protected:
  // Each case is an expression and its value.
  void Expect(std::initializer_list<std::pair<const char*, const char*>> cases) {
    for (const auto& [expression, value] : cases) {
      EXPECT_EQ(Unwrap(Evaluate(expression)), ParseColumn(value)) << expression;
    }
  }
};

TEST_F(FunctionTest, Arithmetic) {
  Expect({
      {"(+ 1 2)", "3"},
      {"(+ '1'^^int '2'^^unsignedByte)", "3"},
      {"(+ 1 '300'^^byte)", "UNDEF"},
      {"(+ 0.1 0.2)", "0.3"},
      {"(- 1 '1.50'^^decimal)", "-0.5"},
      {"(+ 1 1e0)", "2e0"},
      {"(+ 1 '1.1'^^float)", "'2.1'^^float"},
      {"(+ 1e0 '1.1'^^float)", "2.100000023841858e0"},
      {"(+ 9223372036854775807 1)", "9223372036854775808"},
      {"(* 99999999999999999999 99999999999999999999)", "UNDEF"},
      {"(* 0.001 0.0001)", "0.0000001"},
      {"(* 0.3333333333 0.3333333333)", "0.111111111088888888"},
      {"(* (/ 100000 3) (/ -100000 3))", "-1111111111.111111111111088888"},
      {"(/ 4 2)", "2.0"},
      {"(/ -2 3)", "-0.666666666666666666"},
      {"(/ 1000 (/ 1 3))", "3000.000000000000003"},
      {"(/ 1 0)", "UNDEF"},
      {"(/ 1e0 0)", "'INF'^^double"},
      {"(+ 1 '1')", "UNDEF"},
      {"(- 2.5)", "-2.5"},
      {"(+ '01'^^short)", "1"},
      {"(ABS -9223372036854775808)", "9223372036854775808"},
      {"(ROUND -2.5)", "-2.0"},
      {"(ROUND 2.5)", "3.0"},
      {"(ROUND -0.2e0)", "-0e0"},
      {"(ROUND 0.49999999999999994e0)", "0e0"},
      {"(ROUND -2.5000000000000000000001)", "-3.0"},
      {"(CEIL 1.0000000000000000000001)", "2.0"},
      {"(CEIL -1.5)", "-1.0"},
      {"(FLOOR -1.5)", "-2.0"},
      {"(FLOOR '1.5'^^float)", "'1'^^float"},
  });
}

TEST_F(FunctionTest, Comparisons) {
  Expect({
      {"(= 1 1.0)", "true"},
      {"(= '01'^^integer 1e0)", "true"},
      {"(= '1.1'^^float 1.1)", "true"},
      {"(= '1.1'^^float 1.1e0)", "false"},
      {"(< 9007199254740992 9007199254740993)", "true"},
      {"(< 1000000000000000000000000000000000000000 1000000000000000000000000000000000000001)",
       "true"},
      {"(> 0.1000000000000000000001 0.1)", "true"},
      {"(= 'NaN'^^double 'NaN'^^double)", "false"},
      {"(<= 'NaN'^^double 'NaN'^^double)", "false"},
      {"(= '1e999'^^double 'INF'^^double)", "true"},
      {"(> true '0'^^boolean)", "true"},
      {"(< 'z' 'é')", "true"},
      {"(= 'a'@en 'a'@EN)", "true"},
      {"(< 'a'@en 'b'@fr)", "UNDEF"},
      {"(= 'a' 1)", "false"},
      {"(< 'a' 1)", "UNDEF"},
      {"(= 'x'^^other 'x'^^other)", "true"},
      {"(!= 'x'^^other 'y'^^other)", "UNDEF"},
      {"(!= 'x'^^integer 'x')", "UNDEF"},
      {"(!= 'x'^^other 'x'@en)", "true"},
      {"(!= 'x'^^other <a:b>)", "true"},
      {"(< <a:b> <a:c>)", "UNDEF"},
      {"(= UNDEF UNDEF)", "UNDEF"},
      {"(sameTerm 1 '01'^^integer)", "false"},
      {"(IN 2 1 2.0)", "true"},
      {"(IN 2 UNDEF 2)", "true"},
      {"(IN 2 UNDEF 3)", "UNDEF"},
      {"(IN UNDEF)", "false"},
  });
}

TEST_F(FunctionTest, Logic) {
  Expect({
      {"(|| UNDEF true)", "true"},
      {"(|| UNDEF false)", "UNDEF"},
      {"(&& UNDEF 1 '')", "false"},
      {"(&& 'a'@en 0.1 UNDEF)", "UNDEF"},
      {"(! 'NaN'^^double)", "true"},
      {"(! 'x'^^integer)", "true"},
      {"(! <a:b>)", "UNDEF"},
      {"(IF 0 1 2)", "2"},
      {"(IF (/ 1 0) 1 2)", "UNDEF"},
      {"(COALESCE UNDEF (/ 1 0) 'a')", "'a'"},
      {"(COALESCE)", "UNDEF"},
      {"(BOUND ?5)", "false"},
  });
}

TEST_F(FunctionTest, Terms) {
  Expect({
      {"(isIRI #16)", "true"},
      {"(isBLANK #17)", "true"},
      {"(isLITERAL UNDEF)", "UNDEF"},
      {"(isNUMERIC '-1'^^positiveInteger)", "false"},
      {"(STR #16)", "'a:known'"},
      {"(STR #17)", "UNDEF"},
      {"(STR '01'^^integer)", "'01'"},
      {"(LANG 'a'@en-GB)", "'en-gb'"},
      {"(= (LANG 'a'@EN) 'en')", "true"},
      {"(= (LANG 1) '')", "true"},
      {"(= (LANG <a:b>) '')", "UNDEF"},
      {"(DATATYPE 1)", "#18"},
      {"(DATATYPE 'a'@en)", "<http://www.w3.org/1999/02/22-rdf-syntax-ns#langString>"},
      {"(DATATYPE #16)", "UNDEF"},
      {"(IRI 'a:known')", "#16"},
      {"(IRI #16)", "#16"},
      {"(IRI #17)", "UNDEF"},
      {"(IRI '../x')", "<http://base/x>"},
      {"(IRI 'a:b c')", "UNDEF"},
      {"(isBLANK (COALESCE (IRI '_:b') <a:b>))", "false"},
      {"(STRDT '1' #18)", "1"},
      {"(STRDT '1'@en #18)", "UNDEF"},
      {"(STRLANG 'a' 'en-GB')", "'a'@en-GB"},
      {"(STRLANG 'a' 'en gb')", "UNDEF"},
      {"(= (BNODE 'a') (BNODE 'a'))", "true"},
      {"(= (BNODE) (BNODE))", "false"},
      {"(REGEX (STR (UUID)) '^urn:uuid:[0-9a-f]{8}-[0-9a-f]{4}-4...-[89ab]...-[0-9a-f]{12}$')",
       "true"},
      {"(STRLEN (STRUUID))", "36"},
      {"(< (RAND) 1)", "true"},
  });
}

TEST_F(FunctionTest, Strings) {
  Expect({
      {"(STRLEN 'a😀é'@en)", "3"},
      {"(SUBSTR 'a😀éz'@en 2 2)", "'😀é'@en"},
      {"(SUBSTR 'hello' 0 2)", "'h'"},
      {"(SUBSTR 'hello' 2 -1)", "''"},
      {"(SUBSTR 'hello' 9223372036854775807 9223372036854775807)", "''"},
      {"(UCASE 'straße'@de)", "'STRASSE'@de"},
      {"(LCASE 'ΑΣ')", "'ας'"},
      {"(LCASE 'AB')", "'ab'"},
      {"(STRSTARTS 'ab'@en 'a')", "true"},
      {"(STRENDS 'ab' 'b'@en)", "UNDEF"},
      {"(CONTAINS 'abc'@en 'b'@EN)", "true"},
      {"(STRBEFORE 'abc'@en 'b')", "'a'@en"},
      {"(STRBEFORE 'abc'@en 'x')", "''"},
      {"(STRAFTER 'abc'@en '')", "'abc'@en"},
      {"(ENCODE_FOR_URI 'a é~/'@en)", "'a%20%C3%A9~%2F'"},
      {"(CONCAT)", "''"},
      {"(CONCAT 'a'@en 'b'@en)", "'ab'@en"},
      {"(CONCAT 'a'@en 'b')", "'ab'"},
      {"(CONCAT 'a' 1)", "UNDEF"},
      {"(LANGMATCHES 'en-GB' 'EN')", "true"},
      {"(LANGMATCHES (LANG 'a'@EN-gb) 'en')", "true"},
      {"(LANGMATCHES (LANG 1) '*')", "false"},
      {"(LANGMATCHES (LANG <a:b>) '*')", "UNDEF"},
      {"(LANGMATCHES 'eng' 'en')", "false"},
      {"(LANGMATCHES '' '*')", "false"},
      {"(MD5 'abc')", "'900150983cd24fb0d6963f7d28e17f72'"},
      {"(SHA1 'abc')", "'a9993e364706816aba3e25717850c26c9cd0d89d'"},
      {"(SUBSTR (SHA256 'abc') 57)", "'f20015ad'"},
      {"(SUBSTR (SHA384 'abc') 89)", "'34c825a7'"},
      {"(SUBSTR (SHA512 'abc') 121)", "'a54ca49f'"},
  });
}

TEST_F(FunctionTest, RegularExpressions) {
  Expect({
      {"(REGEX 'É'@fr '^é$' 'i')", "true"},
      {"(REGEX 'a\nb' 'a.b')", "false"},
      {"(REGEX 'a\nb' 'a.b' 's')", "true"},
      {"(REGEX 'a\nb' '^b$' 'm')", "true"},
      {"(REGEX 'a b' ' a [ ] b ' 'x')", "true"},
      {"(REGEX 'ab' 'a.' 'q')", "false"},
      {"(REGEX 'A.(' 'a.(' 'qi')", "true"},
      {"(REGEX 'a' 'a' 'z')", "UNDEF"},
      {"(REGEX 'a' '(')", "UNDEF"},
      {"(REGEX 'a' '[a')", "UNDEF"},
      {"(REGEX 'a' '\\p{Nope}')", "UNDEF"},
      {"(REGEX 1 '1')", "UNDEF"},
      {"(REGEX 'é٣ \t' '^\\w\\d\\s+$')", "true"},
      {"(REGEX 'e' '[a-z-[aeiou]]')", "false"},
      {"(REGEX 'b' '[a-z-[aeiou]]')", "true"},
      {"(REGEX 'A' '[^a]' 'i')", "false"},
      {"(REGEX '-]' '^[a-][\\]]$')", "true"},
      {"(REGEX 'aé' '^\\p{IsBasicLatin}\\P{Lu}$')", "true"},
      {"(REGEX 'x-1' '^\\i\\c*$')", "true"},
      {"(REPLACE 'a_b-c'@en '[\\W_]' '')", "'abc'@en"},
      {"(REPLACE 'abcd' '(ab)|(a)' '[$1|$2|$10]')", "'[ab||ab0]cd'"},
      {"(REPLACE 'aaa' '^a' '\\$')", "'$aa'"},
      {"(REPLACE 'a.b' '.' '$0' 'q')", "'a$0b'"},
      {"(REPLACE 'abc' 'x*' '-')", "UNDEF"},
      {"(REPLACE 'abc' 'b' '$')", "UNDEF"},
  });
}

TEST_F(FunctionTest, Dates) {
  Expect({
      {"(= '2002-04-02T23:00:00-04:00'^^dateTime '2002-04-03T03:00:00Z'^^dateTime)", "true"},
      {"(= '1999-12-31T24:00:00'^^dateTime '2000-01-01T00:00:00'^^dateTime)", "true"},
      {"(< '2000-01-01T00:00:00Z'^^dateTime '2000-01-01T10:00:00'^^dateTime)", "UNDEF"},
      {"(< '2000-01-01T00:00:00Z'^^dateTime '2000-01-01T15:00:00'^^dateTime)", "true"},
      {"(= '2006-08-23'^^date '2006-08-23Z'^^date)", "false"},
      {"(< '2006-08-23'^^date '2007-01-01T00:00:00Z'^^dateTime)", "UNDEF"},
      {"(YEAR '1969-12-31T23:59:59.5Z'^^dateTime)", "1969"},
      {"(YEAR '-13798000000-01-01T00:00:00Z'^^dateTime)", "-13798000000"},
      {"(YEAR '2020'^^gYear)", "2020"},
      {"(MONTH '2000-02-29'^^date)", "2"},
      {"(DAY '1900-02-29'^^date)", "UNDEF"},
      {"(DAY '2010-12-21T23:38:02-08:00'^^dateTime)", "21"},
      {"(HOURS '2010-12-21T23:38:02-08:00'^^dateTime)", "23"},
      {"(HOURS '2010-12-21'^^date)", "UNDEF"},
      {"(MINUTES '23:38:02'^^time)", "38"},
      {"(SECONDS '1969-12-31T23:59:59.5Z'^^dateTime)", "59.5"},
      {"(TIMEZONE '2010-12-21T23:38:02-08:30'^^dateTime)", "'-PT8H30M'^^dayTimeDuration"},
      {"(TIMEZONE '2010-12-21T23:38:02Z'^^dateTime)", "'PT0S'^^dayTimeDuration"},
      {"(TIMEZONE '2010-12-21T23:38:02'^^dateTime)", "UNDEF"},
      {"(TZ '2010-12-21T23:38:02-08:00'^^dateTime)", "'-08:00'"},
      {"(TZ '2010-12-21'^^date)", "''"},
      {"(- '2020-03-01'^^date '2020-02-01'^^date)", "'P29D'^^dayTimeDuration"},
      {"(+ '2020-01-31'^^date 'P1M'^^yearMonthDuration)", "'2020-02-29'^^date"},
      {"(- '00:00:00'^^time 'PT0.5S'^^dayTimeDuration)", "'23:59:59.5'^^time"},
      {"(+ 'P1Y'^^duration 'P13MT61M'^^duration)", "'P2Y1MT1H1M'^^duration"},
      {"(< 'P1M'^^duration 'P30D'^^duration)", "UNDEF"},
  });
}

TEST_F(FunctionTest, Casts) {
  Expect({
      {"(xsd:string '1.0E0'^^double)", "'1'"},
      {"(xsd:string '0'^^boolean)", "'false'"},
      {"(xsd:string #16)", "'a:known'"},
      {"(xsd:boolean '1')", "true"},
      {"(xsd:boolean '0.0')", "UNDEF"},
      {"(xsd:boolean -2.5)", "true"},
      {"(xsd:integer ' +13 ')", "13"},
      {"(xsd:integer '1.5')", "UNDEF"},
      {"(xsd:integer -7.875e0)", "-7"},
      {"(xsd:integer 'INF'^^double)", "UNDEF"},
      {"(xsd:integer true)", "1"},
      {"(xsd:int '5')", "'5'^^int"},
      {"(xsd:byte 128)", "UNDEF"},
      {"(xsd:decimal '+33.3300')", "33.33"},
      {"(xsd:decimal '1E0')", "UNDEF"},
      {"(xsd:decimal '1.1'^^float)", "1.1"},
      {"(xsd:decimal 1e300)", "UNDEF"},
      {"(xsd:double '-10.2E3')", "-10200e0"},
      {"(xsd:double 'inf')", "UNDEF"},
      {"(xsd:double '+-1')", "UNDEF"},
      {"(xsd:float 16777217)", "'16777216'^^float"},
      {"(xsd:dateTime '2002-10-10T17:00:00.50+00:00')", "'2002-10-10T17:00:00.5Z'^^dateTime"},
      {"(xsd:dateTime '2002-10-10')", "UNDEF"},
      {"(xsd:dateTime '-0044-03-15'^^date)", "'-0044-03-15T00:00:00'^^dateTime"},
      {"(xsd:date '2020-01-01T10:00:00+01:00'^^dateTime)", "'2020-01-01+01:00'^^date"},
      {"(xsd:dayTimeDuration 'P1YT36H'^^duration)", "'P1DT12H'^^dayTimeDuration"},
      {"(xsd:duration 'P')", "UNDEF"},
      {"(xsd:noSuchFunction 1)", "UNDEF"},
      {"(xsd:integer 1 2)", "UNDEF"},
  });
}

}  // namespace
}  // namespace hopgraph
