// ---- The array. Its local store is a cache of rows; kernels go to it in batches. ----
static Kernel *__kernel;  // OPINCAA's macros append to this.
static const char *const BATCH = "allowOverwrite_batch";

static int setting(const char *name, int fallback) {
  return getenv(name) ? atoi(getenv(name)) : fallback;
}

static ConnexMachine &machine() {
  static ConnexMachine *const opened = new ConnexMachine(
      "distributionFIFO", "reductionFIFO", "writeFIFO", "readFIFO", "regFile");
  return *opened;
}

// OPINCAA prints to standard output, which belongs to the program.
struct Silence {
  int kept;
  Silence() {
    fflush(stdout);
    int nowhere = open("/dev/null", O_WRONLY);
    kept = dup(1), dup2(nowhere, 1), close(nowhere);
  }
  ~Silence() { fflush(stdout), dup2(kept, 1), close(kept); }
};

enum Purpose { ADD, SET, TROUBLE };
struct Sum { Purpose purpose; int total, word; };

class Array {
  // One byte or word at each address. A negative size is a signed byte.
  typedef std::pair<std::vector<int64_t>, int> Key;
  struct Row { Key key; int64_t low, high; bool is_dirty; long batch; std::list<int>::iterator age; };

  Silence silence;
  int first_row, loop = NO_LOOP;
  long batch = 1;
  int64_t begin = 0, end = 0, pass = 0, tile_start = 0, tile_size = 0;
  bool has_next_tile = false;
  std::vector<Row> rows;
  std::list<int> oldest_first;
  std::map<Key, int> resident;
  std::vector<int> dirty;
  std::vector<std::pair<int, bool>> placed;
  std::map<int, std::vector<uint16_t>> uploads;
  std::vector<Sum> expected;
  std::map<int64_t, bool> mapped_pages;
  std::map<int64_t, char> overwritten;

 public:
  std::vector<Watch *> watches;
  std::map<int, int64_t> totals;
  int busy = 0;

  explicit Array(int spill_rows) : first_row(spill_rows) {
    CONNEX_VECTOR_LENGTH = setting("CONNEX_LANES", DEFAULT_LANES);
    CONNEX_MEM_SIZE = setting("CONNEX_ROWS", DEFAULT_ROWS);
    ComputeLog2CVL();
    machine();
    begin_batch();
  }
  ~Array() {
    for (auto &byte : overwritten) at<char>((Address)byte.first) = byte.second;
    delete __kernel;
  }
  void finish() { write_back(), overwritten.clear(); }

  void begin_tiles(int64_t size) { tile_start = -size, tile_size = size, has_next_tile = true; }
  bool next_tile() {
    tile_start += tile_size;
    if (!has_next_tile) return tile_start = tile_size = 0;
    has_next_tile = false;
    return true;
  }
  void launch(int lane_loop, int64_t count, int least_rows) {
    require(first_row + least_rows <= CONNEX_MEM_SIZE);
    begin = tile_start, end = tile_size ? std::min(count, begin + tile_size) : count;
    has_next_tile |= end < count;
    loop = lane_loop, pass = begin - CONNEX_VECTOR_LENGTH;
  }
  bool next_strip(int64_t &index) {
    index = pass += CONNEX_VECTOR_LENGTH;
    busy = (int)std::min<int64_t>(CONNEX_VECTOR_LENGTH, end - (pass < end ? pass : begin));
    return pass < end;
  }

  void expect(Sum sum) { expected.push_back(sum); }
  int64_t total(int number) {
    if (!expected.empty()) flush();
    return totals[number];
  }

  void touch(int access, int64_t address) {
    for (Watch *watch : watches) watch->seen[access].add(address), watch->seen[access].is_regular = false;
  }
  template <class T> int64_t load(int access, int64_t address, bool is_optional) {
    touch(access, address), settle(address, address + sizeof(T));
    return !is_optional || is_mapped(address, sizeof(T)) ? at<T>((Address)address) : 0;
  }
  template <class T> void store(int access, int64_t address, int64_t value) {
    touch(access, address), settle(address, address + sizeof(T));
    forget_clean(address, address + sizeof(T)), put(address, value, sizeof(T));
  }

  // The address in each busy lane.
  template <class F> std::vector<int64_t> strip(int access, F address_in) {
    std::vector<int64_t> lanes;
    for (int lane = 0; lane < busy; lane++) lanes.push_back(address_in(pass + lane));
    const int64_t stride = (busy > 1 ? lanes[1] : address_in(pass + 1)) - lanes[0];
    for (Watch *watch : watches) {
      Footprint &footprint = watch->seen[access];
      footprint.add_strip(lanes[0] - pass * stride, stride, pass + busy);
      for (int lane = 0; lane < busy; lane++) {
        footprint.add(lanes[lane]);
        footprint.is_regular &= watch->loop == loop && lanes[lane] == lanes[0] + lane * stride;
      }
    }
    return lanes;
  }

  // The row for each word of the values at `lanes`.
  template <class T> std::array<int, 4> place(std::vector<int64_t> lanes, bool reads, bool writes) {
    const int size = sizeof(T) > 1 ? 2 : std::is_signed<T>::value ? -1 : 1;
    const size_t words = (sizeof(T) + 1) / 2;
    std::array<int, 4> found;
    for (size_t number = 0; number < words; number++) {
      placed.push_back({find({lanes, size}, reads), writes});
      found[number] = first_row + placed.back().first;
      for (int64_t &address : lanes) address += 2;
    }
    return found;
  }

  // Notes that the instructions just assembled use the rows just placed.
  void commit() {
    for (auto use : placed) {
      Row &row = rows[use.first];
      row.batch = batch;
      if (use.second && !row.is_dirty) row.is_dirty = true, dirty.push_back(use.first);
    }
    for (auto use : placed)
      if (use.second) forget_clean(rows[use.first].low, rows[use.first].high);
    placed.clear();
  }

 private:
  static void begin_batch() {
    __kernel = new Kernel(BATCH);
    EXECUTE_IN_ALL()
  }

  // A lane whose branch is not taken may have an address outside any object.
  bool is_mapped(int64_t address, int size) {
    const int64_t mask = ~(int64_t)(getpagesize() - 1);
    for (int64_t page : {address & mask, (address + size - 1) & mask}) {
      if (!mapped_pages.count(page)) mapped_pages[page] = msync((void *)page, 1, MS_ASYNC) == 0;
      if (!mapped_pages[page]) return false;
    }
    return true;
  }

  void put(int64_t address, int64_t value, int size) {
    for (; size > 0; size--, address++, value >>= 8) {
      char &byte = at<char>((Address)address);
      if (byte != (char)value) overwritten.insert({address, byte}), byte = (char)value;
    }
  }

  int find(const Key &key, bool reads) {
    auto known = resident.find(key);
    if (known != resident.end()) {
      oldest_first.splice(oldest_first.end(), oldest_first, rows[known->second].age);
      return known->second;
    }
    auto ends = std::minmax_element(key.first.begin(), key.first.end());
    const int64_t low = *ends.first, high = *ends.second + abs(key.second);
    settle(low, high);
    const int slot = free_slot();
    rows[slot] = {key, low, high, false, batch, oldest_first.insert(oldest_first.end(), slot)};
    resident[key] = slot;
    if (reads) uploads[slot] = pack(key);
    return slot;
  }

  int free_slot() {
    if (first_row + (int)rows.size() < CONNEX_MEM_SIZE) return rows.emplace_back(), rows.size() - 1;
    const int slot = oldest_first.front();
    if (rows[slot].is_dirty) write_back();
    if (rows[slot].batch == batch) flush();
    forget(rows[slot]), oldest_first.pop_front();
    return slot;
  }

  std::vector<uint16_t> pack(const Key &key) {
    std::vector<uint16_t> words;
    for (int64_t address : key.first) {
      if (!is_mapped(address, abs(key.second))) words.push_back(0);
      else if (key.second == 2) words.push_back(at<uint16_t>((Address)address));
      else if (key.second == 1) words.push_back(at<uint8_t>((Address)address));
      else words.push_back(at<int8_t>((Address)address));
    }
    words.resize(CONNEX_VECTOR_LENGTH);
    return words;
  }

  void forget(Row &row) { resident.erase(row.key), row.key = {}, row.low = row.high = 0; }
  void forget_clean(int64_t low, int64_t high) {
    for (Row &row : rows)
      if (!row.is_dirty && row.low < high && low < row.high) forget(row);
  }
  void settle(int64_t low, int64_t high) {
    auto overlaps = [&](int slot) { return rows[slot].low < high && low < rows[slot].high; };
    if (std::any_of(dirty.begin(), dirty.end(), overlaps)) write_back();
  }

  void write_back() {
    flush();
    std::vector<uint16_t> words(CONNEX_VECTOR_LENGTH);
    for (int slot : dirty) {
      const Key &key = rows[slot].key;
      machine().readDataFromConnex(words.data(), 1, first_row + slot);
      for (size_t lane = 0; lane < key.first.size(); lane++)
        if (is_mapped(key.first[lane], abs(key.second))) put(key.first[lane], words[lane], abs(key.second));
      rows[slot].is_dirty = false;
    }
    dirty.clear();
  }

  // Sends the rows, neighbours together, then the kernel. Its last sum says that it has ended.
  void flush() {
    for (auto next = uploads.begin(); next != uploads.end();) {
      const int start = next->first;
      std::vector<uint16_t> words;
      for (int slot = start; next != uploads.end() && next->first == slot; ++next, ++slot)
        words.insert(words.end(), next->second.begin(), next->second.end());
      machine().writeDataToConnex(words.data(), words.size() / CONNEX_VECTOR_LENGTH, first_row + start);
    }
    REDUCE(R(0));
    ConnexMachine::addKernel(__kernel);
    machine().executeKernel(BATCH);
    begin_batch();
    bool has_trouble = false;
    for (Sum sum : expected) {
      const int64_t value = (uint32_t)machine().readReduction();
      if (sum.purpose == TROUBLE) has_trouble |= value != 0;
      else totals[sum.total] = (sum.purpose == ADD ? totals[sum.total] : 0) + (value << 16 * sum.word);
    }
    machine().readReduction();
    uploads.clear(), expected.clear(), batch++;
    require(!has_trouble);
  }
};
