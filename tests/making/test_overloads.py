"""Each declaration ends with a label, and `«label»` before a name says which one it means.

With a `?` the link must be dotted, whichever it leads to, and with `-` there must be none.
"""

import re

import pytest
from samples import World, code, write_files

import tfindex

MARK = re.compile(r"«([^»]*)»")
KERNELS = "tensorflow/core/kernels/"
FILES = {
    KERNELS + "far_away.h": """
        namespace mlir { struct StringRef {}; }  // unseen
        namespace mlir { struct Kettle {}; }  // announced
        """,
    KERNELS + "includes_far_away.cc": '#include "tensorflow/core/kernels/far_away.h"',
    KERNELS + "logging.h": "#define VLOG(level) level  // own-log",
    KERNELS + "later_abseil.cc": """
        #include "tensorflow/core/kernels/logging.h"
        #include "absl/log/log.h"
        void Shout() { «-»VLOG(1); }
        """,
    KERNELS + "earlier_abseil.cc": """
        #include "absl/log/log.h"
        #include "tensorflow/core/kernels/logging.h"
        void Whisper() { «own-log»VLOG(1); }
        """,
    KERNELS + "tea.h": """
        namespace std { template <> struct hash<Cup> {}; }
        namespace mlir { struct Kettle; }
        namespace kitchen { namespace inner { struct Spoon {}; } }  // spoon
        namespace kitchen { struct Pan {}; void Scrub(Pan pan); }  // scrub
        namespace ki = ::kitchen::inner;
        typedef struct Handle Handle;
        struct Cup {};
        struct Mug : Cup {};
        struct Label { Label(const char* text); };
        enum Heat { kLow };
        void Fill(const char* name);  // chars
        void Fill(std::string name);  // string
        void Fill(int cups);  // int
        void Fill(int64_t cups);  // long
        void Fill(double cups);  // double
        void Fill(bool is_full);  // bool
        void Fill(const Cup& cup);  // cup
        void Fill(Cup&& cup);  // moved-cup
        void Fill(Cup* cup);  // pointer
        void Read(std::vector<int32_t>* all);  // ints
        void Read(std::vector<std::string>* all);  // strings
        void Read(int32_t* one);  // one
        void Stick(Label label);  // label
        void Stick(int number);  // number
        void Pour(absl::Span<const int> all);  // span
        void Pour(int one);  // single
        template <typename T> void Weigh(T any);  // template
        void Weigh(float grams);  // float
        template <typename... Args> void Fail(Args... args);  // pack
        #if defined(PLATFORM_GOOGLE)
        template <typename A> void Fail(A a);
        #define STEEP(x) 0
        #else
        #define STEEP(x) x  // live-macro
        #endif
        #ifdef SOME_SWITCH
        #define BREW(x) 0
        #else
        #define BREW(x) x
        #endif
        void Top(int cups, Label label = {});  // default
        void Top(const char* name, int cups, int spoons);
        void Mark(int place);  // plain
        template <int N> void Mark(int place);  // numbered
        template <typename T, std::enable_if_t<kIsFine<T>, int> = 0> void Sift(T any);
        void Sift(int64_t grams);
        Cup MakeCup();
        TSL_LIB_GTL_DEFINE_INT_TYPE(Grams, int);  // grams
        struct Pot {
          int& tea();  // tea
          const int& tea() const;  // const-tea
          void Peek() const { «const-tea»tea(); }
          void Stir() { «tea»tea(); }  // stir
        };
        struct Tray { Pot pot; Pot* spare; };
        template <typename T> struct Box { T* held(); void Open(); };  // any-box
        template <> struct Box<bool> { void Open(); };  // bool-box
        struct PotBox : Box<Pot> {};
        StatusOr<Cup*> Find();
        DEFINE_CONVERSION_FUNCTIONS(Pot, PotHandle);  // unwrap
        """,
    KERNELS + "handle.cc": "struct Handle { int grip; };  // grip",
    KERNELS + "tea.cc": """
        #include "tensorflow/core/kernels/tea.h"
        namespace mlir { void Boil(«announced»Kettle* kettle) { «?»StringRef("a"); } }
        void Serve(const std::string& name, Cup cup, Mug mug, const Cup* fixed, Unknown which, float grams) {
          «chars»Fill("jar"); «string»Fill(name); «int»Fill(1); «long»Fill(1L); «double»Fill(grams);
          «bool»Fill(grams > 1); «int»Fill(1 + 2); «string»Fill(name + "s"); «chars»Fill(name.c_str());
          «cup»Fill(cup); «moved-cup»Fill(std::move(cup)); «moved-cup»Fill(Cup()); «pointer»Fill(&cup);
          «cup»Fill(mug); «pointer»Fill(&mug); «cup»Fill(*fixed); «?»Fill(which.any());
          std::vector<int> numbers; std::vector<std::string> words; int count;
          «ints»Read(&numbers); «strings»Read(&words); «one»Read(&count); «one»Read(&numbers[0]);
          «label»Stick("tea"); «number»Stick(kLow); «span»Pour({1, 2}); «span»Pour(numbers); «single»Pour(count);
          «float»Weigh(grams); «template»Weigh(1.0); «template»Weigh<float>(grams);
          «pack»Fail("why"); «live-macro»STEEP(1); «?»BREW(1);
          Cup other(«string»Fill(name));
          TF_ASSIGN_OR_RETURN(auto found, Find());
          «pointer»Fill(found);
          std::«-»hash<int>();
          std::vector<Cup> cups; «cup»Fill(cups.back()); «?»Fill(MakeCup); «?»Fill(cup == cup);
          «long»Fill(3000000000); «double»Fill(count > 0 ? count : 1.5); «int»Fill(-'a'); «bool»Fill(!count);
          «default»Top(1); «plain»Mark(1); «numbered»Mark<2>(1); «?»Sift(1); «grams»Grams weight;
          typedef void (Pot::*Action)();
          Do(&Pot::«stir»Stir);
        }
        void Look(Pot* pot, const Pot* fixed, const Tray& tray, const std::vector<Pot>& pots, PotBox box) {
          pot->«tea»tea(); fixed->«const-tea»tea(); tray.pot.«const-tea»tea(); tray.spare->«tea»tea();
          pots[0].«const-tea»tea();
          auto copy = *fixed; copy.«tea»tea();
          auto& same = *fixed; same.«const-tea»tea();
          [copy] { copy.«const-tea»tea(); };
          box.held()->«tea»tea();
        }
        template <typename T> void Lift(Box<bool> flag, Box<float> number, Box<T> any, ki::«spoon»Spoon spoon) {
          flag.«bool-box»Open(); number.«any-box»Open(); any.«?»Open();
        }
        void Hold(Handle* handle, PotHandle* pot, kitchen::Pan pan, void (*done)(int handle)) {
          handle->«grip»grip; «unwrap»unwrap(pot)->«tea»tea(); «scrub»Scrub(pan);
        }
        """,
}
LINES = {path: code(text).decode().split("\n") for path, text in FILES.items()}
LABELLED = {(path, number): line.rpartition("// ")[2] for path in LINES for number, line in enumerate(LINES[path], 1)}
MARKED = [
    pytest.param(path, number, len(MARK.sub("", line[: mark.start()])) + 1, mark[1], id=line[mark.start() :][:40])
    for path in LINES
    for number, line in enumerate(LINES[path], 1)
    for mark in MARK.finditer(line)
]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("tea"))
    write_files(world.tree, {path: MARK.sub("", text) for path, text in FILES.items()})
    assert world.build().returncode == 0
    with tfindex.open_index(world.db) as index:
        yield index


@pytest.mark.parametrize(("path", "line", "column", "meant"), MARKED)
def test_which_one_a_name_means(index, path, line, column, meant):
    query = "SELECT symbols.path, symbols.line, certain FROM refs JOIN symbols ON id = symbol_id"
    links = index.sql(f"{query} WHERE (refs.path, refs.line, refs.col) = ('{path}', {line}, {column})").rows
    found = [LABELLED[to_path, to_line] if certain else "?" for to_path, to_line, certain in links]
    assert found == ([] if meant == "-" else [meant])
