a+++++b; a<<=b>>=c; a->b...c; a&&&b; a|||b; x=-1; a..b;
1.0e+5f 0x1p-3 1.e-2 .5 0xe+1 1..2 12ab_c 1+2;
"a // b" "a /* b */" 'x' '"' "'" "\\" "\"" L"wide" L'w';
one/* comment */two // "comment
/* a "quote
#define HIDDEN 1
*/ HIDDEN
/* first */ #define AFTER_COMMENT 2
AFTER_COMMENT
#define ACROSS 3 /* a comment over
two lines */ + 4
ACROSS
spl\
iced +\
= "str\
ing" /\
* comment *\
/ // continued \
comment
#def\
ine CALL\
(x) x \
  + x
CALL(5)
#define BLANKS 6 \  
  7
BLANKS
/*/ still a comment */ /**/ /***/ a / b;
größe = été;
%:define DIGRAPH(a, b) a %:%: b
DIGRAPH(x, y) not # a directive
