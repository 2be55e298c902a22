#include "dlavp/models/cpu_host/elf_image.h"

#include <cxxabi.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "dlavp/support/error.h"

namespace dlavp::cpu_host {
namespace {

// Far more than any firmware has.
constexpr std::size_t most_segments = 256;
constexpr std::size_t longest_symbol = 1024;

GElf_Ehdr checked_header(Elf* elf, const std::string& name, Isa isa) {
    const IsaFacts& host = facts(isa);
    const std::string how_to_build = fmt::format("build it with -march={} -mabi={}", host.name, host.abi);
    GElf_Ehdr header;
    if (elf == nullptr || gelf_getehdr(elf, &header) == nullptr) refuse(name, "this is not an ELF file");
    if (header.e_machine != EM_RISCV) {
        refuse(name, "this ELF file is for another machine (number {}), not RISC-V; {}", header.e_machine,
               how_to_build);
    }
    if (header.e_ident[EI_DATA] != ELFDATA2LSB) refuse(name, "the host is little-endian, and this ELF file is not");
    const bool wide = header.e_ident[EI_CLASS] == ELFCLASS64;
    const unsigned float_abi = header.e_flags & EF_RISCV_FLOAT_ABI;
    const unsigned float_bytes = float_abi == EF_RISCV_FLOAT_ABI_SOFT ? 0 : 2U << float_abi / 2;
    const auto suits = [&](const IsaFacts& other) {
        return (other.register_bytes == 8) == wide && other.float_bytes >= float_bytes;
    };
    const auto* const suitable = std::find_if(isas.begin(), isas.end(), suits);
    const std::string way_out = suitable == isas.end()
                                    ? how_to_build
                                    : fmt::format("set platform.host.isa: {}, or {}", suitable->name, how_to_build);
    if (wide != is_64_bit(isa)) {
        refuse(name, "the host is a {}-bit RISC-V, and this ELF file is not; {}", 8 * host.register_bytes, way_out);
    }
    if (!suits(host)) refuse(name, "the host has no floating-point unit for {} bits; {}", 8 * float_bytes, way_out);
    if (header.e_type != ET_EXEC) refuse(name, "this ELF file is not an executable; link it statically");
    return header;
}

/// Where in the file the first section that has an address begins, or 0 if there are no sections.
std::uint64_t first_section_offset(Elf* elf) {
    std::uint64_t offset = 0;
    for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == nullptr || (header.sh_flags & SHF_ALLOC) == 0) continue;
        if (header.sh_type != SHT_NOBITS && (offset == 0 || header.sh_offset < offset)) offset = header.sh_offset;
    }
    return offset;
}

std::vector<ElfImage::Segment> read_segments(Elf* elf, std::span<const std::uint8_t> file, const std::string& name) {
    std::size_t count = 0;
    if (elf_getphdrnum(elf, &count) != 0) refuse(name, "the ELF file is truncated or damaged: {}", elf_errmsg(-1));
    if (count > most_segments) refuse(name, "the ELF file has {} segments, and the limit is {}", count, most_segments);
    std::vector<ElfImage::Segment> segments;
    std::size_t loaded = 0;
    const std::uint64_t top = gelf_getclass(elf) == ELFCLASS64 ? UINT64_MAX : std::uint64_t{1} << 32;
    for (std::size_t index = 0; index < count; ++index) {
        GElf_Phdr header;
        const bool present = gelf_getphdr(elf, static_cast<int>(index), &header) != nullptr;
        if (present && (header.p_type != PT_LOAD || header.p_memsz == 0)) continue;
        if (!present || header.p_offset > file.size() || header.p_filesz > file.size() - header.p_offset ||
            header.p_filesz > header.p_memsz || header.p_paddr > top || header.p_memsz > top - header.p_paddr) {
            refuse(name, "the ELF file is truncated or damaged at segment {}", index);
        }
        // With -Ttext the linker loads the file's own headers below the code, where there may be no memory.
        const std::uint64_t headers = header.p_offset == 0 ? std::min(first_section_offset(elf), header.p_filesz) : 0;
        const auto content = file.subspan(header.p_offset, header.p_filesz).subspan(headers);
        if (headers == header.p_memsz) continue;
        loaded += content.size();
        if (loaded > 2 * file.size()) refuse(name, "the ELF file is damaged: its segments overlap");
        segments.push_back({header.p_paddr + headers, header.p_memsz - headers, {content.begin(), content.end()}});
    }
    return segments;
}

std::vector<ElfImage::Symbol> read_symbols(Elf* elf) {
    std::vector<ElfImage::Symbol> symbols;
    for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_SYMTAB) continue;
        Elf_Data* data = elf_getdata(section, nullptr);
        GElf_Sym symbol;
        for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
            const char* text = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (text == nullptr || GELF_ST_TYPE(symbol.st_info) > STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
            const std::string_view name(text, strnlen(text, longest_symbol));
            // The assembler marks code, data and local labels with symbols of these forms.
            if (name.empty() || name.starts_with('$') || name.starts_with(".L")) continue;
            symbols.push_back({std::string(name), symbol.st_value, symbol.st_size});
        }
        break;
    }
    std::stable_sort(symbols.begin(), symbols.end(), [](const ElfImage::Symbol& a, const ElfImage::Symbol& b) {
        return std::pair(a.address, a.size) < std::pair(b.address, b.size);
    });
    return symbols;
}

/// Returns ", FILE:LINE", or nothing.
std::string source_line(std::vector<char> file, std::uint64_t address) {
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(file.data(), file.size()), elf_end);
    const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(
        elf ? dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr) : nullptr, dwarf_end);
    Dwarf_Die unit;
    if (!dwarf || dwarf_addrdie(dwarf.get(), address, &unit) == nullptr) return "";
    Dwarf_Line* line = dwarf_getsrc_die(&unit, address);
    const char* source = dwarf_linesrc(line, nullptr, nullptr);
    int number = 0;
    if (source == nullptr || dwarf_lineno(line, &number) != 0) return "";
    const std::string_view path(source);
    return fmt::format(", {}:{}", path.substr(path.rfind('/') + 1), number);
}

}  // namespace

ElfImage ElfImage::parse(std::span<const std::uint8_t> bytes, const std::string& name, Isa isa) {
    elf_version(EV_CURRENT);
    const auto* const first = reinterpret_cast<const char*>(bytes.data());
    std::vector<char> copy(first, first + bytes.size());  // libelf may write to it
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(copy.data(), copy.size()), elf_end);
    const std::uint64_t entry = checked_header(elf.get(), name, isa).e_entry;
    ElfImage image{name, entry, read_segments(elf.get(), bytes, name), read_symbols(elf.get()), std::move(copy)};
    const auto holds_entry = [&](const Segment& segment) { return entry - segment.address < segment.content.size(); };
    if (entry % 2 != 0 || std::none_of(image.segments.begin(), image.segments.end(), holds_entry)) {
        refuse(name, "the entry point {:#x} is not in the file's code; it may be truncated, or lack start-up code",
               entry);
    }
    return image;
}

std::string ElfImage::Symbol::readable_name() const {
    if (!name.starts_with("_Z")) return name;
    const std::unique_ptr<char, void (*)(void*)> text(::abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                      std::free);
    return text ? text.get() : name;
}

std::optional<ElfImage::Symbol> ElfImage::find(std::string_view symbol) const {
    const auto found =
        std::find_if(symbols.begin(), symbols.end(), [&](const Symbol& known) { return known.name == symbol; });
    return found != symbols.end() ? std::optional(*found) : std::nullopt;
}

const ElfImage::Symbol* ElfImage::symbol_at(std::uint64_t address) const {
    const auto after = std::upper_bound(symbols.begin(), symbols.end(), address,
                                        [](std::uint64_t at, const Symbol& symbol) { return at < symbol.address; });
    if (after == symbols.begin()) return nullptr;
    // A label of assembly has no size, and is taken to reach this far.
    constexpr std::uint64_t reach_of_label = 1 << 16;
    const Symbol& symbol = *std::prev(after);
    return address - symbol.address <= (symbol.size != 0 ? symbol.size : reach_of_label) ? &symbol : nullptr;
}

std::uint64_t ElfImage::end() const {
    std::uint64_t end = 0;
    for (const Segment& segment : segments) end = std::max(end, segment.address + segment.size);
    return end;
}

std::string ElfImage::describe(std::uint64_t address) const {
    const Symbol* symbol = symbol_at(address);
    if (symbol == nullptr) return fmt::format("{:#010x}", address);
    return fmt::format("{:#010x} ({}+{:#x}{})", address, symbol->readable_name(), address - symbol->address,
                       source_line(file, address));
}

}  // namespace dlavp::cpu_host
