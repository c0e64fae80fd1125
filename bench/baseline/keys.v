// Keys by habit: a code offset with a repetition code, over cells that are not masked. Each design
// has the word ports of `--bus masked`. Bit b of the key is the majority of VOTES cells in a row.

// One cell a clock. With IN_RAM the key lies in block RAM, which nothing erases. Otherwise it is
// shifted into flip-flops behind a marker, which saves counting its bits.
module serial_key #(parameter VOTES = 15, IN_RAM = 0) (
  input clk, rst_n, word_valid,
  input [31:0] word_cells, word_offsets,
  input [6:0] result_channel,
  output word_read, done,
  output reg [14:0] word_address,
  output [(IN_RAM ? 0 : 127):0] diagnosis
);
  localparam BITS = $clog2(VOTES + 1), START = (1 << BITS - 1) - (VOTES + 1) / 2;
  reg has_word, has_vote, vote, is_last, decided, decision;
  reg [4:0] place;
  reg [BITS-1:0] seen, ones;
  wire [31:0] corrected = word_cells ^ word_offsets;
  wire moves = has_word & word_valid & !done;
  wire [BITS-1:0] sum = ones + vote;
  assign word_read = !has_word | moves & (&place);

  always @(posedge clk) begin
    {has_word, has_vote, vote} <= {1'b1, moves, corrected[place]};
    {decided, decision} <= {has_vote & is_last, sum[BITS-1]};
    if (moves) place <= place + 1;
    if (word_read) word_address <= word_address + 1;
    if (has_vote) begin
      is_last <= seen == VOTES - 2;
      seen <= is_last ? 0 : seen + 1;
      ones <= is_last ? START : sum;
    end
    if (!rst_n) begin
      {has_word, has_vote, decided, is_last, place, word_address, seen} <= 0;
      ones <= START;
    end
  end

  generate if (IN_RAM) begin : in_ram
    (* no_rw_check *) reg key [0:127];
    reg [7:0] bits;
    reg shown;
    always @(posedge clk) begin
      if (decided) key[bits[6:0]] <= decision;
      shown <= key[result_channel];
      bits <= rst_n ? bits + decided : 0;
    end
    assign {diagnosis, done} = {shown, bits[7]};
  end else begin : in_flip_flops
    reg [128:0] key;
    always @(posedge clk)
      if (!rst_n) key <= 129'b1 << 128;
      else if (decided) key <= {decision, key[128:1]};
    assign {diagnosis, done} = key;
  end endgenerate
endmodule

// One word a clock. Each half word, or each word past 15 votes, has the cells of one bit, which a
// tree of adders counts in two steps.
module parallel_key #(parameter VOTES = 15) (
  input clk, rst_n, word_valid,
  input [31:0] word_cells, word_offsets,
  input [6:0] result_channel,
  output word_read, done,
  output reg [14:0] word_address,
  output [127:0] diagnosis
);
  localparam FIELDS = VOTES < 16 ? 2 : 1, GROUPS = (VOTES + 3) / 4;
  reg has_word, counted, decided;
  reg [FIELDS-1:0] decisions;
  reg [128:0] key;
  wire [31:0] corrected = word_cells ^ word_offsets;
  assign word_read = !has_word | word_valid & !done;
  assign {diagnosis, done} = key;

  genvar field;
  generate for (field = 0; field < FIELDS; field = field + 1) begin : fields
    wire [4*GROUPS-1:0] votes = corrected[16*field +: VOTES];
    reg [3*GROUPS-1:0] ones;
    reg [4:0] sum;
    integer at, group;
    always @* begin
      sum = 16 - (VOTES + 1) / 2;
      for (at = 0; at < GROUPS; at = at + 1) sum = sum + ones[3*at +: 3];
    end
    always @(posedge clk) begin
      for (group = 0; group < GROUPS; group = group + 1)
        ones[3*group +: 3] <= ones_in(votes[4*group +: 4]);
      decisions[field] <= sum[4];
    end
  end endgenerate

  function [2:0] ones_in(input [3:0] four);
    ones_in = {&four, (four[0] & four[1]) ^ (four[2] & four[3]) ^ (^four[1:0] & ^four[3:2]), ^four};
  endfunction

  always @(posedge clk) begin
    {has_word, counted, decided} <= {1'b1, has_word & word_valid, counted};
    if (word_read) word_address <= word_address + 1;
    if (decided & !done) key <= {decisions, key[128:FIELDS]};
    if (!rst_n) begin
      {has_word, counted, decided, word_address} <= 0;
      key <= 129'b1 << 128;
    end
  end
endmodule
