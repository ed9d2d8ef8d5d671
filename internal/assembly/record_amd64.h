// The records as assembly sees them. internal/assembly/assembly_amd64.go does not
// compile unless these offsets and values are true.

// A record.Instruction has 32 bytes, and a record.Segment 16.
#define Inst_time     0
#define Inst_stall    8
#define Inst_duration 16
#define Inst_code     24
#define Inst_category 28
#define Previous      -32
#define Next          32

// Values of record.State and record.Category.
#define EXEC  $2
#define WAIT  $3
#define STALL $4
#define VALU  $6
#define IMMED $9

// HALVES loads the same half of two instructions, from SI on, that lie one apart.
#define HALVES(offset, x, y) \
	VMOVDQU     (offset)(SI), x; \
	VINSERTI128 $1, (2*Next+offset)(SI), y, y

// RAISE makes each element of value at least that of floor. It overwrites Y7.
#define RAISE(floor, value) \
	VPCMPGTQ  value, floor, Y7; \
	VBLENDVPD Y7, floor, value, value
