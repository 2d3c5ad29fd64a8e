package io.tableferry.worker.expression;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSet;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * What an expression may use between like engines. Nothing here reads or changes a table, a file or
 * a setting, waits, takes a lock, or runs text as SQL.
 *
 * @param varying the functions and keywords whose result depends on the clock, the user or chance
 * @param words the other keywords that are values
 */
record BuiltIns(
    Set<String> functions,
    Set<String> varying,
    Set<String> words,
    Set<String> operators,
    Pattern types) {

  private static final String STANDARD_OPERATORS =
      "+ - * / % = <> < > <= >= & | ^ ~ || AND OR NOT COLLATE";

  /** The names are spelled as pg_get_expr prints them. */
  static final BuiltIns POSTGRESQL =
      new BuiltIns(
          setOf(
              """
              ANY ALL COALESCE NULLIF GREATEST LEAST EXTRACT SUBSTRING TRIM POSITION OVERLAY NORMALIZE
              num_nulls num_nonnulls
              abs cbrt ceil ceiling degrees div exp floor gcd lcm ln log log10 min_scale mod pi pow power
              radians round scale sign sqrt trim_scale trunc width_bucket acos asin atan atan2 cos cot sin tan
              ascii bit_length btrim char_length character_length chr concat concat_ws format initcap "left"
              length like_escape lower lpad ltrim md5 "normalize" octet_length "overlay" "position" quote_ident
              quote_literal regexp_count regexp_instr regexp_like regexp_match regexp_replace
              regexp_split_to_array regexp_substr repeat replace reverse "right" rpad rtrim similar_escape
              similar_to_escape split_part starts_with strpos substr "substring" to_hex translate upper
              bit_count convert_from convert_to decode encode get_bit get_byte sha224 sha256 sha384 sha512
              hashtext hashtextextended
              age date date_bin date_part date_trunc "extract" isfinite justify_days justify_hours
              justify_interval make_date make_interval make_time make_timestamp make_timestamptz "overlaps"
              timezone to_char to_date to_number to_timestamp
              array_append array_cat array_dims array_fill array_length array_lower array_ndims array_position
              array_positions array_prepend array_remove array_replace array_to_string array_upper cardinality
              string_to_array
              array_to_json json_array_length json_build_array json_build_object json_extract_path
              json_extract_path_text json_typeof jsonb_array_length jsonb_build_array jsonb_build_object
              jsonb_exists jsonb_exists_all jsonb_exists_any jsonb_extract_path jsonb_extract_path_text
              jsonb_path_exists jsonb_path_match jsonb_path_query_array jsonb_path_query_first jsonb_set
              jsonb_strip_nulls jsonb_typeof to_json to_jsonb
              array_to_tsvector json_to_tsvector jsonb_to_tsvector phraseto_tsquery plainto_tsquery setweight
              strip to_tsquery to_tsvector websearch_to_tsquery
              daterange int4range int8range numrange tsrange tstzrange isempty lower_inc lower_inf upper_inc
              upper_inf
              broadcast family host masklen netmask network set_masklen area box center circle point
              pg_column_size uuid_extract_timestamp uuid_extract_version"""),
          setOf(
              """
              now clock_timestamp statement_timestamp transaction_timestamp CURRENT_DATE CURRENT_TIME
              CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP CURRENT_USER CURRENT_ROLE SESSION_USER USER
              "current_user" "session_user" random gen_random_uuid uuidv4 uuidv7"""),
          setOf("NULL TRUE FALSE NFC NFD NFKC NFKD"),
          setOf(
              STANDARD_OPERATORS
                  + """
                   ~~ ~~* !~~ !~~* ~* !~ !~* ^@ -> ->> #> #>> #- @> <@ ? ?| ?& @? @@ && << >> <<= >>= &< &>
                  -|- <-> ~= # @ |/ ||/ OVERLAPS"""),
          Pattern.compile(
              "(boolean|smallint|integer|bigint|numeric|real|double precision|money|text|name|bpchar"
                  + "|\"char\"|character( varying)?|\"bit\"|bit( varying)?|bytea|uuid|jsonb?|jsonpath|xml"
                  + "|date|time|timestamp|interval( [a-z]+){0,3}|inet|cidr|macaddr8?|tsvector|tsquery|oid"
                  + "|(int4|int8|num|date|ts|tstz)(multi)?range|point|line|lseg|box|path|polygon|circle)"
                  + "(\\([-0-9,]+\\))?( with(out)? time zone)?"));

  /** The text search configurations that every PostgreSQL since 12 has. */
  static final Set<String> TEXT_SEARCH =
      setOf(
          """
          simple arabic danish dutch english finnish french german hungarian indonesian irish italian
          lithuanian nepali norwegian portuguese romanian russian spanish swedish tamil turkish""");

  static final BuiltIns TSQL =
      new BuiltIns(
          setOf(
              """
              coalesce nullif isnull iif choose greatest least convert try_convert isnumeric isdate
              abs ceiling degrees exp floor log log10 pi power radians round sign sqrt square
              acos asin atan atn2 cos cot sin tan
              ascii char charindex concat concat_ws datalength difference format left len lower ltrim nchar
              patindex quotename replace replicate reverse right rtrim soundex space str stuff substring
              translate trim unicode upper binary_checksum checksum hashbytes compress decompress
              dateadd datediff datediff_big datefromparts datename datepart datetime2fromparts
              datetimefromparts datetrunc day eomonth month switchoffset timefromparts todatetimeoffset year
              isjson json_path_exists json_query json_value"""),
          setOf(
              """
              getdate getutcdate sysdatetime sysutcdatetime sysdatetimeoffset CURRENT_TIMESTAMP newid
              newsequentialid rand app_name host_name original_login suser_name suser_sname user_name
              CURRENT_USER SESSION_USER SYSTEM_USER USER"""),
          setOf("NULL"),
          setOf(STANDARD_OPERATORS + " LIKE ESCAPE"),
          Pattern.compile(
              "(bit|(tiny|small|big)?int|decimal|numeric|(small)?money|real|float|n?(var)?char|(var)?binary"
                  + "|uniqueidentifier|date|time|(small)?datetime|datetime2|datetimeoffset|xml|sysname)"
                  + "(\\((max|[0-9,]+)\\))?"));

  /** The first argument of EXTRACT, DATEADD and their like. */
  static final Set<String> DATE_PARTS =
      setOf(
          """
          year quarter month week day hour minute second millisecond microsecond nanosecond dayofyear
          weekday iso_week tzoffset yy yyyy qq q mm m dy y dd d wk ww dw hh mi n ss s ms mcs ns
          century decade dow doy epoch isodow isoyear julian microseconds millennium milliseconds timezone
          timezone_hour timezone_minute years months weeks days hours minutes seconds mins secs""");

  private static Set<String> setOf(String words) {
    return ImmutableSet.copyOf(
        Splitter.on(CharMatcher.whitespace()).omitEmptyStrings().split(words));
  }
}
